import type { Basis } from '@countersign/shared';
import { LRUCache } from 'lru-cache';
import type { AbridgedRun } from '../../core/model/abridged.ts';
import type { RunRecord } from '../../core/model/run.ts';
import { isOpen } from '../../core/model/steps.ts';
import { publishedBasis } from '../../core/policy/dependencies.ts';
import { viewOf } from '../../core/views/run.ts';
import { ForgeMirror } from './mirror.ts';

/** What the forge should say of a run's commits. It is sent again whenever any part of it changes. */
interface Standing {
  /** The pull request's head. */
  head: string | null;
  basis: Basis | null;
  control: RunRecord['operator']['control'];
  /** In the forge's merge queue, which it must leave if it has no basis. */
  isQueued: boolean;
  /** The last step to push. It may have set `success` after the run had moved on, or before it failed. */
  push: { id: string; head: string } | null;
}

/** Keeps each run's commit status in step with the run. */
export class CommitStatuses extends ForgeMirror {
  protected readonly trouble = "A run's status could not be set on the forge";
  private readonly shown = new LRUCache<string, string>({ max: 10_000 });

  /** One run's fate can withdraw another's basis. */
  protected override affectedByOthers(): AbridgedRun[] {
    return this.runtime.runs.groups.list('withOpenPullRequest').filter(({ after }) => after.length > 0);
  }

  protected async sendIfChanged(run: AbridgedRun): Promise<boolean> {
    const standing = this.standingOf(run);
    const text = JSON.stringify(standing);
    if (!standing || this.shown.get(run.id) === text) return false;
    // A request that fails may still have taken effect.
    this.shown.delete(run.id);
    const { head, basis, push } = standing;
    const view = viewOf(this.runtime.runs.get(run.id));
    // Both are asked for at once, so that no step of the run can come between them.
    await Promise.all([
      head !== null && this.runtime.forge.setStatus(view, head, basis),
      push && push.head !== head && this.runtime.forge.withdrawStatus(view, push.head),
    ]);
    this.shown.set(run.id, text);
    return true;
  }

  private standingOf(run: RunRecord): Standing | null {
    const pull = run.forge.pullRequest;
    const push = run.steps.findLast((step) => step.order.kind === 'forge' && step.order.action === 'publish');
    if (!push || pull?.state === 'merged') return null;
    // The step is setting `success` on this very commit, and a `pending` sent now would arrive after that.
    if (isOpen(push) && !push.cancelled && push.head === pull?.head) return null;
    const world = { run: (id: string) => this.runtime.runs.abridged(id) };
    return {
      head: pull?.head ?? null,
      basis: pull?.head === run.head ? publishedBasis({ run, world }) : null,
      control: run.operator.control,
      isQueued: pull?.mergeState === 'queued',
      push: isOpen(push) ? null : { id: push.id, head: push.head },
    };
  }
}

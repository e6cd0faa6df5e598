import type { Basis } from '@countersign/shared';
import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import type { RunRecord } from '../core/model/run.ts';
import { isOpen } from '../core/model/steps.ts';
import { publishedBasis } from '../core/policy/dependencies.ts';
import { viewOf } from '../core/views/run.ts';
import type { Forge } from '../forge/forge.ts';
import type { ActiveRuns } from './active-runs.ts';

const SOONEST_RETRY_MS = 1000;
const LATEST_RETRY_MS = 60_000;

/** What the forge should say of a run's commits. It is sent again whenever any part of it changes. */
interface Standing {
  /** The pull request's. */
  head: string | null;
  basis: Basis | null;
  control: RunRecord['operator']['control'];
  /** The last step to push. It may have set `success` after the run had moved on, or before it failed. */
  push: { id: string; head: string } | null;
}

/** Keeps each run's status on the forge in step with the run, without waiting for a poll. */
export class CommitStatuses {
  private readonly shown = new LRUCache<string, string>({ max: 10_000 });
  private readonly changed = new Set<string>();
  /** Runs whose status is being sent, or waits for its next try. */
  private readonly busy = new Set<string>();
  private readonly failingSince = new Map<string, number>();
  private next: NodeJS.Immediate | undefined;
  private stopped = false;

  constructor(
    private readonly forge: Forge,
    private readonly runs: ActiveRuns,
    private readonly log: Logger,
  ) {}

  /** Looks at these runs, and at all with an open pull request: one run's fate can withdraw another's basis. */
  refresh(runIds: string[] = []): void {
    for (const id of runIds) this.changed.add(id);
    this.next ??= setImmediate(() => {
      const open = this.runs.all().filter(({ forge }) => forge.pullRequest?.state === 'open');
      const due = new Set([...this.changed, ...open.map(({ id }) => id)]);
      this.changed.clear();
      this.next = undefined;
      for (const id of due) if (!this.busy.has(id)) void this.keepUp(id);
    });
  }

  stop(): void {
    this.stopped = true;
  }

  private async keepUp(runId: string): Promise<void> {
    this.busy.add(runId);
    try {
      let isSent = true;
      while (isSent && !this.stopped) isSent = await this.sendIfChanged(this.runs.get(runId));
      this.failingSince.delete(runId);
      this.busy.delete(runId);
    } catch (error) {
      this.retryLater(runId, error);
    }
  }

  private async sendIfChanged(run: RunRecord): Promise<boolean> {
    const standing = this.standingOf(run);
    const text = JSON.stringify(standing);
    if (!standing || this.shown.get(run.id) === text) return false;
    // A request that fails may still have taken effect.
    this.shown.delete(run.id);
    const { head, basis, push } = standing;
    const view = viewOf(run);
    // Both are asked for at once, so that no step of the run can come between them.
    await Promise.all([
      head !== null && this.forge.setStatus(view, head, basis),
      push && push.head !== head && this.forge.withdrawStatus(view, push.head),
    ]);
    this.shown.set(run.id, text);
    return true;
  }

  private standingOf(run: RunRecord): Standing | null {
    const pull = run.forge.pullRequest;
    const push = run.steps.findLast((step) => step.order.kind === 'forge' && step.order.action === 'publish');
    if (!push || pull?.state === 'merged') return null;
    const world = { run: (id: string) => this.runs.get(id) };
    return {
      head: pull?.head ?? null,
      basis: pull?.head === run.head ? publishedBasis({ run, world }) : null,
      control: run.operator.control,
      push: isOpen(push) ? null : { id: push.id, head: push.head },
    };
  }

  /** The wait grows with the outage, so a short one delays the status little and a long one costs few requests. */
  private retryLater(runId: string, error: unknown): void {
    const cause = error instanceof Error ? error.message : String(error);
    if (!this.failingSince.has(runId)) {
      this.failingSince.set(runId, Date.now());
      if (!this.stopped) this.log.warn({ cause, runId }, "A run's status could not be set on the forge; trying again");
    }
    const outage = Date.now() - (this.failingSince.get(runId) ?? 0);
    setTimeout(() => this.keepUp(runId), Math.min(Math.max(outage / 4, SOONEST_RETRY_MS), LATEST_RETRY_MS)).unref();
  }
}

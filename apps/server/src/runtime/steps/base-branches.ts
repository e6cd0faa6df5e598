import type { Command } from '../../core/decision/decide.ts';
import { Refusal } from '../../core/model/refusal.ts';
import type { RunRecord } from '../../core/model/run.ts';
import type { Step } from '../../core/model/steps.ts';
import { isUntouched } from '../../core/policy/base.ts';
import type { Forge } from '../../forge/forge.ts';
import type { Repositories, StartingPoint } from '../../workspace/history/repositories.ts';

function nullIfRefused(error: unknown): null {
  if (error instanceof Refusal) return null;
  throw error;
}

/** Finds runs' base branches as they are now: moved on, or under another name. Workers are told only the commit. */
export class BaseBranches {
  constructor(
    private readonly repositories: Repositories,
    private readonly forge: Forge,
    private readonly dispatch: (runId: string, command: Command) => void,
  ) {}

  /** The commit that a `prepare` step should start from. Null keeps the base that the run has. */
  async startFor(run: RunRecord, step: Step): Promise<string | null> {
    if (!isUntouched(run)) return null;
    if (run.baseRef === null) return this.remoteTrackingTip(run);
    const isOnForge = run.settings.deliver === 'pull_request';
    // The submission has only just fetched it.
    if (isOnForge && step.startedAt === run.createdAt) return null;
    const tip = await (isOnForge ? this.forgeTip(run) : this.localTip(run));
    const message = `The branch ${run.baseRef} could not be read when work started, so the run starts from where it last was.`;
    if (tip === null) this.dispatch(run.id, { type: 'note_warning', message });
    else if (tip !== run.base) await this.lookForLanding(run, tip);
    return tip;
  }

  /** After a backup is restored, a run may be about to start on work that has landed since. */
  private async lookForLanding(run: RunRecord, tip: string): Promise<void> {
    const head = await this.repositories.lastCommitOf(run, tip);
    if (head === null) return;
    const { newBase } = await this.repositories.inspectHead(run, head);
    this.dispatch(run.id, { type: 'note_forgotten_landing', from: run.head, landed: { head, newBase, commit: head } });
  }

  /** Tells the run if its local base branch has been renamed. */
  async followLocalRename(run: RunRecord): Promise<void> {
    if (run.settings.deliver !== 'pull_request') await this.localTip(run).catch(nullIfRefused);
  }

  /** Tells the run if its base on the forge has been renamed. */
  async followForgeRename(run: RunRecord): Promise<void> {
    await this.forgeTip(run);
  }

  private async localTip(run: RunRecord): Promise<string | null> {
    const { repo, baseRef } = run;
    if (baseRef === null) return null;
    const tip = await this.repositories.tip(repo, baseRef);
    const to = tip === null ? await this.repositories.renamedTo(repo, baseRef).catch(nullIfRefused) : null;
    if (to === null) return tip;
    this.dispatch(run.id, { type: 'note_base_renamed', to });
    return this.repositories.tip(repo, to);
  }

  /** A run that named no base is for the default branch, whatever that is called by now. */
  private async forgeTip({ id, repo, baseRef, request }: RunRecord): Promise<string | null> {
    const find = (name?: string): Promise<StartingPoint | null> =>
      this.forge.startingPoint(repo, name).catch(nullIfRefused);
    const found = await find(request.base === undefined ? undefined : (baseRef ?? undefined));
    if (!found?.baseRef || found.baseRef === baseRef) return found?.base ?? null;
    // The default may have moved to another branch, with the run's own still there.
    const own = await find(baseRef ?? undefined);
    if (!own) this.dispatch(id, { type: 'note_base_renamed', to: found.baseRef });
    return (own ?? found).base;
  }

  /** A base such as `origin/main` moves too. A tag, a commit and `origin/main~2` stay what they were. */
  private async remoteTrackingTip({ repo, request: { base } }: RunRecord): Promise<string | null> {
    if (!base?.includes('/') || /[~^@:]/.test(base)) return null;
    const ref = `refs/remotes/${base.replace(/^(refs\/)?remotes\//, '')}`;
    return (await this.repositories.locate(repo, ref).catch(nullIfRefused))?.base ?? null;
  }
}

import { shortHash } from '@countersign/shared/wording';
import { isoTime } from '../../core/model/world.ts';
import type { MergedRun } from '../../store/derived/run-index.ts';
import type { Runtime } from '../runtime.ts';
import { Poll } from './watch.ts';

/** The branch may have moved while the server was down. */
const FIRST_ROUND_MS = 1000;
const ROUND_MS = 60_000;
/** People take a landing back soon or never, and later work makes a change ever harder to find again. */
const WATCHED_FOR_MS = 14 * 24 * 3_600_000;

/** Notices that a merged run's base branch has been reset or rewritten, and has lost the run's change. */
export class LandingWatch extends Poll {
  /** The tip of each run's base branch at the last look. */
  private seen = new Map<string, string>();
  /** A run whose landing has left the branch is looked into once. */
  private readonly examined = new Set<string>();

  constructor(private readonly runtime: Runtime) {
    super(runtime.log, 'The merged runs could not be watched');
  }

  protected pauseMs(isFirst: boolean): number {
    return isFirst ? FIRST_ROUND_MS : ROUND_MS;
  }

  protected async round(): Promise<void> {
    const { store, repositories } = this.runtime;
    const merged = store.runs.latestMerged(isoTime(Date.now() - WATCHED_FOR_MS));
    const before = this.seen;
    this.seen = new Map();
    for (const { repo, baseRef } of new Map(merged.map((run) => [`${run.repo} ${run.baseRef}`, run])).values()) {
      if (this.isStopped) return;
      try {
        const tip = await repositories.tip(repo, baseRef);
        if (tip === null) continue;
        const runs = merged.filter((run) => run.repo === repo && run.baseRef === baseRef && !this.examined.has(run.id));
        for (const { id } of runs) this.seen.set(id, tip);
        if (runs.some(({ id }) => before.get(id) !== tip)) await this.look(repo, tip, runs);
      } catch (error) {
        this.log.warn({ err: error, repo, baseRef }, 'The base branch of merged runs could not be read');
      }
    }
  }

  private async look(repo: string, tip: string, runs: MergedRun[]): Promise<void> {
    const landings = runs.map(({ landedAs }) => landedAs);
    const lost = await this.runtime.repositories.lackedBy(repo, tip, landings);
    for (const run of runs) if (lost.includes(run.landedAs) && !this.isStopped) await this.examine(run, tip);
  }

  private async examine({ id, repo, baseRef, landedAs }: MergedRun, tip: string): Promise<void> {
    const { runs, repositories } = this.runtime;
    this.examined.add(id);
    const { base, head, merge, settings } = runs.abridged(id);
    // It landed on a remote, and the local branch may only be behind.
    if (settings.deliver === 'pull_request' || merge.isOnlyUpstream) return;
    // A rebase keeps the change under another commit.
    const progress = await repositories.progress(repo, merge.forkPoint, tip);
    const commit = await repositories.findLanding(repo, { forkPoint: merge.forkPoint, base, head }, progress);
    if (commit !== null || this.isStopped) return;
    const message = `After this run had landed as ${shortHash(landedAs)}, ${baseRef} was reset or rewritten, and its change was no longer found there. Its work is kept at ${shortHash(head)}.`;
    await this.runtime.dispatch(id, { type: 'note_warning', message });
  }
}

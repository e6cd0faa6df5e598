import { setImmediate as yieldToRequests } from 'node:timers/promises';
import { isoTime } from '../../core/model/world.ts';
import type { BranchAtTip } from '../../workspace/history/landing-fate.ts';
import { MissingRepository } from '../../workspace/missing-repository.ts';
import { type LandedRun, landedRunOf } from '../landings.ts';
import type { Runtime } from '../runtime.ts';
import { Poll } from './watch.ts';

/** The branch may have moved while the server was down. */
const FIRST_ROUND_MS = 1000;
const ROUND_MS = 10_000;
/** People take a landing back soon or never. An older run is looked at only when another is built on it. */
const WATCHED_FOR_MS = 14 * 24 * 3_600_000;

interface Watched extends LandedRun {
  /** Where each copy of the base branch was at the last look, by its ref. */
  seen: Map<string, string>;
}

/** Notices that a merged run's change has left its base branch, or has come back. */
export class LandingWatch extends Poll {
  /** By a run's id and version, so that any change to a run has it looked at afresh. */
  private watched = new Map<string, Watched | null>();

  constructor(private readonly runtime: Runtime) {
    super(runtime.log, 'The merged runs could not be watched');
  }

  protected pauseMs(isFirst: boolean): number {
    return isFirst ? FIRST_ROUND_MS : ROUND_MS;
  }

  protected async round(): Promise<void> {
    // The runs are read before their branches, so that no tip is older than what a run knows.
    await this.readRuns();
    const read = new Map<string, Map<string, BranchAtTip>>();
    for (const run of this.watched.values()) {
      if (!run) continue;
      const key = `${run.repo} ${run.baseRef} ${run.on}`;
      const branches = read.get(key) ?? (await this.branchesOf(run));
      read.set(key, branches);
      for (const [ref, branch] of branches) {
        if (this.isStopped) return;
        if (run.seen.get(ref) !== branch.tip) await this.runtime.landings.look(run, branch, run.seen.get(ref));
        run.seen.set(ref, branch.tip);
      }
    }
  }

  private async readRuns(): Promise<void> {
    const { store, runs } = this.runtime;
    const before = this.watched;
    this.watched = new Map();
    for (const { id, version } of store.runs.latestMerged(isoTime(Date.now() - WATCHED_FOR_MS))) {
      const key = `${id} ${version}`;
      if (!before.has(key)) {
        await yieldToRequests();
        if (this.isStopped) return;
        const run = landedRunOf(runs.abridged(id));
        before.set(key, run && { ...run, seen: new Map() });
      }
      this.watched.set(key, before.get(key) ?? null);
    }
  }

  private branchesOf(run: LandedRun): Promise<Map<string, BranchAtTip>> {
    return this.runtime.landings.branchesOf(run).catch((err) => {
      // People move and delete repositories whose runs have ended.
      if (!(err instanceof MissingRepository))
        this.log.warn({ err, repo: run.repo }, 'The base branch of merged runs could not be read');
      return new Map();
    });
  }
}

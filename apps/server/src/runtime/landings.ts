import type { Logger } from 'pino';
import { obstacleIfEnded } from '../core/commands/handler.ts';
import { isSameFate, landingFateOf } from '../core/commands/taken-back.ts';
import type { Command } from '../core/decision/decide.ts';
import type { RunRecord } from '../core/model/run.ts';
import { hasLandedOnBaseOf } from '../core/policy/base.ts';
import { heldWork } from '../core/policy/dependencies.ts';
import type { BranchAtTip, Landing } from '../workspace/history/landing-fate.ts';
import type { Repositories } from '../workspace/history/repositories.ts';
import type { ActiveRuns } from './active-runs.ts';

interface Parts {
  repositories: Repositories;
  runs: ActiveRuns;
  log: Logger;
  dispatch(runId: string, command: Command): Promise<void>;
}

/** As much of a merged run as a look at its base branch needs. */
export interface LandedRun extends Landing {
  repo: string;
  baseRef: string;
  /** Where it landed. A remote's copy is read as it was last fetched, and `both` may each be behind the other. */
  on: 'local' | 'remote' | 'both';
}

export function landedRunOf(run: RunRecord): LandedRun | null {
  const { id, repo, baseRef, base, head, merge, settings } = run;
  const fate = landingFateOf(run);
  if (fate === null || baseRef === null) return null;
  const on = settings.deliver === 'pull_request' ? 'remote' : merge.isOnlyUpstream ? 'both' : 'local';
  return { id, repo, baseRef, base, head, forkPoint: merge.forkPoint, fate, on };
}

/** Tells runs what has become of their landings. */
export class Landings {
  constructor(private readonly parts: Parts) {}

  /** The copies of the run's base branch that can say so, by their refs. */
  async branchesOf({ repo, baseRef, on }: LandedRun): Promise<Map<string, BranchAtTip>> {
    const { repositories } = this.parts;
    const local = `refs/heads/${baseRef}`;
    const tips =
      on === 'local' ? [[local, await repositories.tip(repo, baseRef)]] : await repositories.tipsOfBase(repo, baseRef);
    const branches = new Map<string, BranchAtTip>();
    for (const [ref, tip] of tips)
      if (ref && tip && (ref === local ? on !== 'remote' : ref.startsWith('refs/remotes/')))
        branches.set(ref, repositories.branchAt(repo, tip));
    return branches;
  }

  /** A repository that cannot be read is logged, and leaves the run as it is. */
  async look(run: LandedRun, branch: BranchAtTip, seen?: string): Promise<void> {
    const { id, fate: was, on } = run;
    try {
      // A copy that lacks the latest that is known may only be behind.
      if (on !== 'local' && !(await branch.holds(was.takenBack?.revertedBy ?? was.landedAs))) return;
      const fate = await branch.fateOf(run, seen);
      if (!isSameFate(was, fate)) await this.parts.dispatch(id, { type: 'note_landing_fate', was, fate });
    } catch (err) {
      this.parts.log.warn({ err, runId: id }, "A merged run's base branch could not be read");
    }
  }

  /** For a run whose branch is gone: it may have been deleted after a landing that a restored backup does not hold. */
  async lookForForgotten(run: RunRecord): Promise<void> {
    const { repositories } = this.parts;
    if (run.baseRef === null || run.settings.deliver === 'pull_request' || obstacleIfEnded(run) !== null) return;
    const tip = await repositories.tip(run.repo, run.baseRef);
    const landed = tip === null ? null : await repositories.findForgottenLanding(run, tip);
    if (landed) await this.parts.dispatch(run.id, { type: 'note_forgotten_landing', from: run.head, landed });
  }

  /** For the moment before something is built on a merged run. `tip` is the commit that it would be built on. */
  async check(merged: RunRecord, tip?: string): Promise<void> {
    const run = landedRunOf(merged);
    if (!run || (tip === run.fate.landedAs && !run.fate.takenBack)) return;
    // A tip from before the landing would pass for a reset, so a local branch is read again, after the run.
    const isOnForge = tip !== undefined && run.on === 'remote';
    const branches = isOnForge
      ? [this.parts.repositories.branchAt(run.repo, tip)]
      : (await this.branchesOf(run)).values();
    for (const branch of branches) await this.look(run, branch);
  }

  /**
   * Checks the merged runs that `run` comes after or holds the work of. If one has been taken back, the step that would
   * start or land `run` is cancelled. `tip` is the commit that it would start from.
   */
  async checkBefore(run: RunRecord, tip?: string): Promise<void> {
    const { runs } = this.parts;
    const held = heldWork({ run, world: { run: (id) => runs.abridged(id) } }).map(({ dependency }) => dependency.id);
    for (const id of new Set([...run.after, ...held])) {
      const earlier = runs.abridged(id);
      await this.check(earlier, hasLandedOnBaseOf(run, earlier) ? tip : undefined);
    }
  }
}

import type { HeadReadings } from '../../core/commands/results.ts';
import type { RunRecord } from '../../core/model/run.ts';
import { type NextHead, phaseHistory } from '../../core/policy/plans/phase-history.ts';
import type { Repositories } from '../../workspace/history/repositories.ts';

/** Reads a head that the run is about to take. `isForeign`: it may bring commits that Countersign did not make. */
export async function readNewHead(
  repositories: Repositories,
  run: RunRecord,
  next: NextHead,
  isForeign: boolean,
): Promise<HeadReadings> {
  const findings = isForeign && next.head !== run.head ? await repositories.inspectHead(run, next.head) : undefined;
  const history = phaseHistory(run, next, findings?.newBase?.base);
  return { findings, phaseChanges: history ? await repositories.phaseChanges(run.repo, history) : undefined };
}

// How far `merge.deleteBranch` has come with a merged run.
import type { RunRecord } from './run.ts';
import type { Step } from './steps.ts';

type Part = 'worktree' | 'branch';

/** A try that a shutdown or a crash cut short is made again. */
export const wasCutShort = (result: Step['result']): boolean =>
  result?.kind === 'aborted' && (result.exit === 'interrupted' || result.exit === 'lost');

const outcomeOf = ({ steps }: RunRecord, part: Part): Step['result'] | undefined =>
  steps.findLast(({ order, result }) => order.kind === 'release' && order.cleansUp === part && !wasCutShort(result))
    ?.result;

/** What has yet to be removed. Null too once a part had to be kept. */
export function owedCleanUp(run: RunRecord): Part | null {
  if (run.operator.control !== 'merged' || !run.settings.merge.deleteBranch) return null;
  if (run.operator.takenOverBy !== null) return null;
  const freed = outcomeOf(run, 'worktree');
  if (!freed) return 'worktree';
  return freed.kind === 'release' && !outcomeOf(run, 'branch') ? 'branch' : null;
}

export const isBranchDeleted = (run: RunRecord): boolean => outcomeOf(run, 'branch')?.kind === 'release';

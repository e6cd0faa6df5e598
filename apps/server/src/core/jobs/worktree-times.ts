import type { Period } from '../model/jobs.ts';
import type { RunRecord } from '../model/run.ts';
import { isWriterStep, type Step } from '../model/steps.ts';

const WRITE_IN_WORKTREE: Step['order']['kind'][] = ['prepare', 'rebuild', 'commit', 'sync', 'undo'];
/** For a launch and for waits, which a step's duration leaves out. */
const MARGIN_MS = 60_000;

/** When the run's steps could write in its worktree. A step's end is stored late if the server was down at the time. */
export function timesInWorktree({ steps }: RunRecord): Period[] {
  return steps
    .filter((step) => isWriterStep(step) || WRITE_IN_WORKTREE.includes(step.order.kind))
    .flatMap(({ startedAt, endedAt, result }) => {
      const from = Date.parse(startedAt);
      return endedAt && result ? { from, to: Math.min(Date.parse(endedAt), from + result.durationMs + MARGIN_MS) } : [];
    });
}

import type { Period } from '../model/jobs.ts';
import type { RunRecord } from '../model/run.ts';
import { isWriterStep, type Step } from '../model/steps.ts';

const SET_UP: Step['order']['kind'][] = ['prepare', 'rebuild'];
const WRITE_IN_WORKTREE: Step['order']['kind'][] = [...SET_UP, 'commit', 'sync', 'undo'];
/** For a launch and for short waits, which a step's duration leaves out. */
const MARGIN_MS = 60_000;

/**
 * When the run's steps could write in its worktree. A step's end is stored late if the server was down at the time, so
 * its duration bounds it. Not so for a setup, which may first wait for as long as another run's install takes.
 */
export function timesInWorktree({ steps }: RunRecord): Period[] {
  return steps
    .filter((step) => isWriterStep(step) || WRITE_IN_WORKTREE.includes(step.order.kind))
    .flatMap(({ order, startedAt, endedAt, result }) => {
      if (!endedAt || !result) return [];
      const [from, to] = [Date.parse(startedAt), Date.parse(endedAt)];
      return { from, to: SET_UP.includes(order.kind) ? to : Math.min(to, from + result.durationMs + MARGIN_MS) };
    });
}

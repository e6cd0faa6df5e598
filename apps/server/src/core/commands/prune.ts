import { RESTING_STATES } from '@countersign/shared';
import type { Recorder } from '../decision/flow.ts';
import { openStep } from '../decision/open-step.ts';
import type { RunRecord } from '../model/run.ts';
import { isActive, statusOf } from '../model/status.ts';

/** A run with a question keeps everything until it is answered or archived, as whoever answers will want to look. */
export function isPrunable(run: RunRecord): boolean {
  const { state } = statusOf(run);
  if (run.operator.takenOverBy !== null) return false;
  return !isActive(run) && RESTING_STATES.includes(state) && (state !== 'needs_operator' || run.operator.archived);
}

/** Frees the worktree and changes nothing else about the run. Its next step, if it gets one, rebuilds the worktree. */
export function prune(c: Recorder): void {
  if (isPrunable(c.run)) openStep(c, `prune.${c.run.steps.length}`, { kind: 'release', onlyIfSettled: true });
}

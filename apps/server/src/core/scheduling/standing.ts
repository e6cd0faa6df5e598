// Whether a run holds a slot, waits for one or claims its scope. Each follows from that run's facts alone.
import type { RunRecord } from '../model/run.ts';
import { liveSteps } from '../model/status.ts';

/** A paused run whose step is still live uses the machine like any other. */
export const holdsSlot = (run: RunRecord): boolean =>
  run.flow.announced.state === 'running' || liveSteps(run).length > 0;

export const isQueued = (run: RunRecord): boolean => run.flow.announced.state === 'queued';

/** It has its worktree, and goes on without a person. One that waits for another run's work does not count. */
export function isWorkingUnattended({ work, flow }: RunRecord): boolean {
  const { state, reason } = flow.announced;
  const waitEnds = state === 'waiting' && reason !== 'dependency' && reason !== 'batch_budget';
  return work.prepared && (state === 'running' || state === 'queued' || waitEnds);
}

/** It is under way, and will land work in its scope by itself. */
export const claimsScope = (run: RunRecord): boolean =>
  run.settings.deliver === 'merge' && Boolean(run.request.scope?.length) && isWorkingUnattended(run);

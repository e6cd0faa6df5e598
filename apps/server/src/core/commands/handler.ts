import type { Action, ActionBody } from '@countersign/shared';
import type { Recorder } from '../decision/flow.ts';
import type { Configuration, RunRecord } from '../model/run.ts';
import { liveSteps, type RunStatus } from '../model/status.ts';
import { isAgentStep } from '../model/steps.ts';
import type { AspectName, Seen } from './seen.ts';

/** What the runtime found out for an action, since the core reads nothing itself. */
export interface Lookups {
  configuration?: Configuration;
  /** The highest priority among the runs that wait for a slot. */
  topPriority?: number;
  /** The run at the version that the request names. */
  seen?: Seen;
}

export interface Handler<A extends Action> {
  /** What must still be as the operator saw it. */
  reliesOn: AspectName[];
  /** Why the action is not possible now. This is also what decides the run's `actions`. */
  obstacle(run: RunRecord, status: RunStatus): string | null;
  /** What goes on the record beside who and why. */
  describe?(run: RunRecord, body: ActionBody<A>, lookups: Lookups): string;
  /** Throws a `Refusal` for a request that does not fit the run. */
  apply(c: Recorder, body: ActionBody<A>, by: string, lookups: Lookups): void;
}

export function cancelSteps(c: Recorder, exit: 'stopped' | 'interrupted'): void {
  for (const { id, cancelled } of liveSteps(c.run)) if (!cancelled) c.emit({ type: 'step_cancelled', id, exit });
}

export function endRun(c: Recorder, control: 'merged' | 'rejected', detail: string): void {
  if (c.run.operator.control === 'merged') return;
  c.emit({ type: 'control_changed', control, detail });
  if (control === 'merged') c.enter('done');
  cancelSteps(c, 'stopped');
}

/** Cancels the live steps, and has the flows start again from the facts with fresh tries. */
export function restart(c: Recorder): void {
  cancelSteps(c, 'stopped');
  c.emit({ type: 'flow_reset' });
}

export function activate(c: Recorder): void {
  if (c.run.operator.control !== 'active') c.emit({ type: 'control_changed', control: 'active', detail: null });
}

/** A live step is about to change the head, or the plan. */
export const isWriting = (run: RunRecord): boolean =>
  liveSteps(run).some(
    (step) =>
      ['commit', 'undo', 'sync'].includes(step.order.kind) ||
      (isAgentStep(step) && step.order.role === run.work.assignment?.role),
  );

export const isStopping = (run: RunRecord): boolean =>
  (run.operator.control === 'stopped' || run.operator.control === 'rejected') && liveSteps(run).length > 0;

export function obstacleIfEnded(run: RunRecord): string | null {
  if (run.operator.control === 'rejected') return 'The run was rejected.';
  return run.operator.control === 'merged' ? 'The run is merged.' : null;
}

export const obstacleIfEndedOrReady = (run: RunRecord, status: RunStatus): string | null =>
  obstacleIfEnded(run) ?? (status.state === 'ready' ? 'The run is ready; use revise to reopen it.' : null);

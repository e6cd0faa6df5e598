import type { StepOrder } from '../model/steps.ts';
import type { Recorder } from './flow.ts';

/**
 * Opens a step and returns its id: its path, then the time. A restored backup reaches the same paths again, while the
 * results, claims and transcripts of the forgotten steps are still filed under their ids, here and on workers.
 */
export function openStep(c: Recorder, path: string, order: StepOrder): string {
  const id = `${path}-${Math.floor(c.world.now).toString(36)}`;
  c.emit({ type: 'step_opened', id, order });
  return id;
}

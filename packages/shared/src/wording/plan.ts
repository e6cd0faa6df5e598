import type { TaskPhase } from '../views/plan.ts';
import type { RunState } from '../vocabulary.ts';
import { STATE_LABELS } from './labels.ts';

const PHASE_LABELS: Record<TaskPhase, string> = {
  pending: 'Not started',
  write_tests: 'Writing tests',
  implement: 'Implementing',
  verify: 'Running checks',
  review: 'In review',
  done: 'Done',
};

/** A task that has begun is at work only while its run is. Otherwise it is as stopped, or as much waiting, as the run. */
export function taskStatusLabel(phase: TaskPhase, state: RunState): string {
  return phase === 'pending' || phase === 'done' || state === 'running' ? PHASE_LABELS[phase] : STATE_LABELS[state];
}

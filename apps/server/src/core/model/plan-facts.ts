import type { PlanTask, RetryCategory } from '@countersign/shared';

export interface PlanVersion {
  hash: string;
  overview: string;
  /** In dependency order. */
  tasks: PlanTask[];
}

export type TaskGate = 'red' | 'green';

export interface GateFailure {
  gate: TaskGate;
  category: RetryCategory;
  detail: string;
  output: string;
}

/** One entry in a list of work: a planned task, or a checklist step. */
export interface Piece {
  id: string;
  /** The head before any work on it. */
  from: string;
  /** `finish` is its checks and its review. */
  phase: 'advise' | 'write_tests' | 'implement' | 'finish' | 'done';
  /** The head when the phase began. A failed attempt is undone to here. */
  phaseStart: string;
  /** The test files that `write_tests` changed. */
  tests: string[];
  failures: Record<TaskGate, number>;
  /** Why the attempt at the head did not pass its gate. */
  failure: GateFailure | null;
  /** An operator has cleared the attempt at the head past its gate. */
  waived: boolean;
  undoing: boolean;
  /** Where things stood as each checklist iteration began. */
  iterations: { head: string; ticks: number }[];
}

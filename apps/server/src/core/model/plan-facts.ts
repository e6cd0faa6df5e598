import type { PlanTask, RetryCategory, SpecAmendment, TaskNote } from '@countersign/shared';
import type { FileChange } from './results.ts';

export interface PlanVersion {
  hash: string;
  overview: string;
  /** In dependency order. */
  tasks: PlanTask[];
}

export interface AmendmentRecord extends SpecAmendment {
  /** How many versions of the plan were written before it. */
  versionsBefore: number;
}

/** Files that are to be as they were in an earlier commit. */
export interface Restore {
  from: string;
  paths: string[];
  /** For those of the paths that come from another commit. */
  sources?: Record<string, string>;
}

/** A file that has changed in a phase of a planned task. */
export interface PhaseChange extends FileChange {
  /** It is as a person left it. */
  byPerson?: true;
  /** The commit with the version that a writer has changed, where that may not be the phase's start. */
  since?: string;
}

/** A phase in which more than its writers have moved the branch. */
export interface PhaseHistory {
  start: Pick<PhaseOrigin, 'head' | 'base'>;
  /** From one head to the next, oldest first. */
  byPerson: { from: string; to: string }[];
  head: string;
  base: string;
}

export interface PhaseOrigin {
  head: string;
  base: string;
  /** How many heads the run had. */
  headsBefore: number;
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
  /** The head when the phase began, or when the base last moved. An attempt is undone to here. */
  phaseStart: string;
  /** Where the phase began, whatever has become of the branch since. */
  origin: PhaseOrigin;
  /** How many handoffs the run had when the writing of its tests last began. */
  handoffsBefore: number;
  /** The test files that `write_tests` changed. */
  tests: string[];
  failures: Record<TaskGate, number>;
  /** Why the attempt at the head did not pass its gate. */
  failure: GateFailure | null;
  /** An operator has cleared the attempt at the head past its gate. */
  waived: boolean;
  undoing: boolean;
  /** What is to be committed before the next writer starts. */
  restoring: Restore | null;
  /** A writer holds that the tests are wrong, and they have not yet gone back to the test writer. */
  disputed: boolean;
  /** The code written against disputed tests. It is off the branch until they have been seen to fail without it. */
  setAside: Restore | null;
  /** An operator's revision has let the writers of this phase change and delete tests. */
  unlocked: boolean;
  notes: TaskNote[];
  /** The writers' concerns that were open when it began. */
  earlierConcerns: string[];
  /** Where things stood as each checklist iteration began. */
  iterations: { head: string; ticks: number }[];
}

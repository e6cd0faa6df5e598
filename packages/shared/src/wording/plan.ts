import type { Handoff, SpecAmendment, TaskNote, TaskPhase } from '../views/plan.ts';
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

const TASK_NOTES: Record<TaskNote['kind'], (by: string | null) => string> = {
  tests_disputed: (by) => `${by} disputed the tests`,
  dispute_answered: (by) => `${by} looked at the tests again`,
  tests_unlocked: (by) => `A revision by ${by} unlocked the tests`,
  tests_passed_early: () => 'The tests passed before any code, and were sent back',
  already_done: () => 'The tests passed with no more code, so the task was taken as already done',
  code_kept: () => 'The tests still failed, so the code was kept for the next attempt',
  tests_put_back: () => 'Changed tests were put back, and the code was kept',
};

/** What happened, to be followed by the note's own text. */
export const taskNoteLead = ({ kind, by }: TaskNote): string => TASK_NOTES[kind](by);

/** A sentence for each thing that a planner changed. */
export const amendmentSentences = ({ specWas, acceptance }: SpecAmendment): string[] => [
  ...(specWas === null ? [] : ['The text of the spec was changed.']),
  ...acceptance.map(({ id, was, text }) =>
    was === null ? `${id} was added.` : `${id} was ${text === null ? 'dropped' : 'changed'}. It read: ${was}`,
  ),
];

/** Such as "Action from T-1, dealt with in T-3 by sonnet". */
export function handoffStanding({ kind, task, outcome }: Handoff): string {
  if (kind === 'note') return `Note from ${task}`;
  if (!outcome) return `Action from ${task}, open`;
  const what = outcome.is === 'waived' ? 'waived' : `dealt with${outcome.task ? ` in ${outcome.task}` : ''}`;
  return `Action from ${task}, ${what} by ${outcome.by}`;
}

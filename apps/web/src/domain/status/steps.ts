import type { AgentCall, Operation, Run } from '@countersign/shared';
import { EXIT_LABELS, LENS_LABELS, OUTCOME_LABELS, ROLE_LABELS, VERDICT_LABELS } from '@countersign/shared/wording';
import type { StatusStyle } from '../../ui/badge.tsx';
import { BAD, exitStyle, GOOD, LIVE, outcomeStyle, STATE_STYLES, VERDICT_STYLES } from './styles.ts';

export const LANES = ['Workspace', 'Writer', 'Checks', 'Reviewers', 'Adjudicator'] as const;

/** An agent call or an operation, in the one form that the timeline and the transcript show. */
export interface DisplayedStep {
  id: string;
  lane: (typeof LANES)[number];
  label: string;
  outcome: string;
  style: StatusStyle;
  startedAt: string;
  endedAt: string | null;
  call: AgentCall | null;
}

const OPERATION_LABELS: Record<string, string> = {
  prepare: 'Prepare',
  base_check: 'Check the base',
  verify: 'Checks',
  commit: 'Commit',
  undo: 'Undo',
  test: 'Tests',
  merge: 'Merge',
  sync: 'Merge the base in',
  forge: 'Pull request',
  release: 'Free the worktree',
};

const OPERATION_OUTCOMES: Record<Operation['status'], Pick<DisplayedStep, 'style' | 'outcome'>> = {
  running: { style: LIVE, outcome: 'At work' },
  passed: { style: GOOD, outcome: 'Passed' },
  failed: { style: BAD, outcome: 'Failed' },
  cancelled: { style: STATE_STYLES.stopped, outcome: 'Cancelled' },
};

function operationStep({ id, kind, status, startedAt, endedAt }: Operation): DisplayedStep {
  const label = OPERATION_LABELS[kind] ?? kind.charAt(0).toUpperCase() + kind.slice(1).replaceAll('_', ' ');
  const lane = kind === 'verify' || kind === 'test' || kind === 'base_check' ? 'Checks' : 'Workspace';
  const step: DisplayedStep = { id, lane, label, startedAt, endedAt, call: null, ...OPERATION_OUTCOMES[status] };
  return lane === 'Workspace' && status === 'passed' ? { ...step, outcome: 'Completed' } : step;
}

export function callLabel({ role, lens, round, task }: AgentCall): string {
  const name = role === 'review' && lens ? `${LENS_LABELS[lens]}${round ? ` ${round}` : ''}` : ROLE_LABELS[role];
  return task ? `${name}, ${/^\d+$/.test(task) ? `step ${task}` : task}` : name;
}

function laneOf({ role }: AgentCall): DisplayedStep['lane'] {
  if (role === 'review') return 'Reviewers';
  return role === 'adjudicate' || role === 'arbitrate' ? 'Adjudicator' : 'Writer';
}

function callOutcome(run: Run, call: AgentCall): Pick<DisplayedStep, 'style' | 'outcome'> {
  const review = run.reviews.find(({ stepId }) => stepId === call.id);
  if (review) return { style: VERDICT_STYLES[review.verdict], outcome: VERDICT_LABELS[review.verdict] };
  if (call.role === 'review' && call.exit === 'completed') return { style: BAD, outcome: 'No usable verdict' };
  const isRuling = call.exit === 'completed' && laneOf(call) === 'Adjudicator';
  const ruling = isRuling && run.adjudications.find(({ head, agent }) => head === call.head && agent === call.agent);
  if (ruling) return { style: outcomeStyle(ruling.outcome), outcome: OUTCOME_LABELS[ruling.outcome] };
  return { style: exitStyle(call.exit), outcome: call.exit ? EXIT_LABELS[call.exit] : 'At work' };
}

/** Every step of a run, in the order they started. */
export function stepsOf(run: Run): DisplayedStep[] {
  const calls = run.steps.map(
    (call): DisplayedStep => ({
      id: call.id,
      lane: laneOf(call),
      label: callLabel(call),
      startedAt: call.startedAt,
      endedAt: call.endedAt,
      call,
      ...callOutcome(run, call),
    }),
  );
  return [...run.operations.map(operationStep), ...calls].sort(
    (a, b) => Date.parse(a.startedAt) - Date.parse(b.startedAt),
  );
}

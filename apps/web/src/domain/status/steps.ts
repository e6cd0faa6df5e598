import type { AgentCall, Operation, Run } from '@countersign/shared';
import {
  checkLabel,
  EXIT_LABELS,
  LENS_LABELS,
  OUTCOME_LABELS,
  ROLE_LABELS,
  verdictLabel,
} from '@countersign/shared/wording';
import type { StatusStyle } from '../../ui/badge.tsx';
import { BAD, exitStyle, GOOD, LIVE, outcomeStyle, reviewStyle, SKIPPED, STATE_STYLES } from './styles.ts';

export const LANES = ['Workspace', 'Writer', 'Checks', 'Reviewers', 'Adjudicator'] as const;

/** An agent call or an operation, in the one form that the timeline and the transcript show. */
export interface DisplayedStep {
  id: string;
  lane: (typeof LANES)[number];
  label: string;
  outcome: string;
  style: StatusStyle;
  place: number;
  startedAt: string;
  endedAt: string | null;
  call: AgentCall | null;
}

const OPERATION_LABELS: Record<string, string> = {
  prepare: 'Prepare',
  base_check: 'Check the base',
  rebuild: 'Restore the worktree',
  verify: 'Checks',
  prove: 'Probes',
  commit: 'Commit',
  undo: 'Undo',
  test: 'Tests',
  reproduce: 'Reproductions',
  scan: 'Scan the history',
  pre_push: 'Pre-push hook',
  push: 'Push the branch',
  combine: 'Check the merge',
  land: 'Land',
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

function operationStep(run: Run, { id, place, kind, status, startedAt, endedAt }: Operation): DisplayedStep {
  const label = OPERATION_LABELS[kind] ?? kind.charAt(0).toUpperCase() + kind.slice(1).replaceAll('_', ' ');
  const lane = ['base_check', 'verify', 'prove', 'reproduce', 'test'].includes(kind) ? 'Checks' : 'Workspace';
  const step: DisplayedStep = { id, place, lane, label, startedAt, endedAt, call: null, ...OPERATION_OUTCOMES[status] };
  const newTests = run.checks.find(({ stepId, mustFail }) => mustFail && stepId === id);
  if (newTests) return { ...step, label: 'New tests', outcome: checkLabel(newTests) };
  if (kind === 'prove' && status === 'failed') return { ...step, outcome: 'Old tests fail' };
  return (lane === 'Workspace' || kind === 'prove') && status === 'passed' ? { ...step, outcome: 'Completed' } : step;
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
  if (review) return { style: reviewStyle(review), outcome: verdictLabel(review) };
  if (call.role === 'review' && call.exit === 'completed') return { style: BAD, outcome: 'No usable verdict' };
  const isRuling = call.exit === 'completed' && laneOf(call) === 'Adjudicator';
  if (call.unusable) return { style: BAD, outcome: isRuling ? OUTCOME_LABELS.failed : 'No usable answer' };
  const ruling = run.adjudications.find(
    ({ head, agent, at }) => isRuling && head === call.head && agent === call.agent && at >= call.startedAt,
  );
  if (ruling?.voided) return { style: SKIPPED, outcome: `${OUTCOME_LABELS[ruling.outcome]}, no longer counts` };
  if (ruling) return { style: outcomeStyle(ruling.outcome), outcome: OUTCOME_LABELS[ruling.outcome] };
  return { style: exitStyle(call.exit), outcome: call.exit ? EXIT_LABELS[call.exit] : 'At work' };
}

/** Every step of a run, in the order they started. */
export function stepsOf(run: Run): DisplayedStep[] {
  const calls = run.steps.map(
    (call): DisplayedStep => ({
      id: call.id,
      place: call.place,
      lane: laneOf(call),
      label: callLabel(call),
      startedAt: call.startedAt,
      endedAt: call.endedAt,
      call,
      ...callOutcome(run, call),
    }),
  );
  return [...run.operations.map((operation) => operationStep(run, operation)), ...calls].sort(
    (a, b) => a.place - b.place,
  );
}

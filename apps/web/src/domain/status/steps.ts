import type { AgentCall, Operation, Run } from '@countersign/shared';
import { EXIT_LABELS, LENS_LABELS, OUTCOME_LABELS, ROLE_LABELS, VERDICT_LABELS } from '@countersign/shared/wording';
import type { Look } from '../../ui/badge.tsx';
import { BAD, exitLook, GOOD, LIVE, outcomeLook, STATE_LOOKS, VERDICT_LOOKS } from './looks.ts';

export const LANES = ['Workspace', 'Writer', 'Checks', 'Reviewers', 'Adjudicator'] as const;

/** An agent call or an operation, as the timeline and the transcript show either. */
export interface Step {
  id: string;
  lane: (typeof LANES)[number];
  label: string;
  outcome: string;
  look: Look;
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

const OPERATION_ENDS: Record<Operation['status'], Pick<Step, 'look' | 'outcome'>> = {
  running: { look: LIVE, outcome: 'At work' },
  passed: { look: GOOD, outcome: 'Passed' },
  failed: { look: BAD, outcome: 'Failed' },
  cancelled: { look: STATE_LOOKS.stopped, outcome: 'Cancelled' },
};

function operationStep({ id, kind, status, startedAt, endedAt }: Operation): Step {
  const label = OPERATION_LABELS[kind] ?? kind.charAt(0).toUpperCase() + kind.slice(1).replaceAll('_', ' ');
  const lane = kind === 'verify' || kind === 'test' || kind === 'base_check' ? 'Checks' : 'Workspace';
  const step: Step = { id, lane, label, startedAt, endedAt, call: null, ...OPERATION_ENDS[status] };
  return lane === 'Workspace' && status === 'passed' ? { ...step, outcome: 'Completed' } : step;
}

export function callLabel({ role, lens, round, task }: AgentCall): string {
  const name = role === 'review' && lens ? `${LENS_LABELS[lens]}${round ? ` ${round}` : ''}` : ROLE_LABELS[role];
  return task ? `${name}, ${/^\d+$/.test(task) ? `step ${task}` : task}` : name;
}

function laneOf({ role }: AgentCall): Step['lane'] {
  if (role === 'review') return 'Reviewers';
  return role === 'adjudicate' || role === 'arbitrate' ? 'Adjudicator' : 'Writer';
}

function endOf(run: Run, call: AgentCall): Pick<Step, 'look' | 'outcome'> {
  const review = run.reviews.find(({ stepId }) => stepId === call.id);
  if (review) return { look: VERDICT_LOOKS[review.verdict], outcome: VERDICT_LABELS[review.verdict] };
  if (call.role === 'review' && call.exit === 'completed') return { look: BAD, outcome: 'No usable verdict' };
  const isRuling = call.exit === 'completed' && laneOf(call) === 'Adjudicator';
  const ruling = isRuling && run.adjudications.find(({ head, agent }) => head === call.head && agent === call.agent);
  if (ruling) return { look: outcomeLook(ruling.outcome), outcome: OUTCOME_LABELS[ruling.outcome] };
  return { look: exitLook(call.exit), outcome: call.exit ? EXIT_LABELS[call.exit] : 'At work' };
}

/** Every step of a run, in the order they started. */
export function stepsOf(run: Run): Step[] {
  const calls = run.steps.map(
    (call): Step => ({
      id: call.id,
      lane: laneOf(call),
      label: callLabel(call),
      startedAt: call.startedAt,
      endedAt: call.endedAt,
      call,
      ...endOf(run, call),
    }),
  );
  return [...run.operations.map(operationStep), ...calls].sort(
    (a, b) => Date.parse(a.startedAt) - Date.parse(b.startedAt),
  );
}

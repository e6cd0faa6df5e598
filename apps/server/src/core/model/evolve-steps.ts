import type { EventOf } from './events.ts';
import { afterAdopting, afterForge, afterSync } from './evolve-delivery.ts';
import { changePiece } from './evolve-pieces.ts';
import type { CommitResult, StepResult } from './results.ts';
import type { RunRecord } from './run.ts';
import { isWriterStep, type Step } from './steps.ts';

export function changeStep(run: RunRecord, id: string, change: Partial<Step>): Pick<RunRecord, 'steps'> {
  return { steps: run.steps.map((step) => (step.id === id ? { ...step, ...change } : step)) };
}

export function moveHead(run: RunRecord, head: string, stepId: string | null, at: string): Partial<RunRecord> {
  return head === run.head ? {} : { head, heads: [...run.heads, { head, stepId, at }] };
}

export function openStep(run: RunRecord, { id, order, at }: EventOf<'step_opened'>): Partial<RunRecord> {
  const step: Step = {
    id,
    order,
    head: run.head,
    startedAt: at,
    startWorkMs: run.workingMs,
    cancelled: null,
    endedAt: null,
    result: null,
    defect: null,
    truncated: false,
    summary: null,
  };
  // A writer's brief holds every steer so far.
  const steers = isWriterStep(step)
    ? run.steers.map((steer) => ({ ...steer, status: 'delivered' as const }))
    : run.steers;
  return {
    steps: [...run.steps, step],
    steers,
    assignmentBegun: run.assignmentBegun || order.kind === 'agent',
    pullRequestIsFresh: false,
  };
}

export function finishStep(run: RunRecord, { id, result, at }: EventOf<'step_finished'>): Partial<RunRecord> {
  const step = run.steps.find((candidate) => candidate.id === id);
  if (!step) return {};
  return {
    ...changeStep(run, id, { result, endedAt: at }),
    // Steps that run side by side count once.
    workingMs: Math.max(run.workingMs, step.startWorkMs + result.durationMs),
    ...factsFrom(run, step, result, at),
  };
}

function factsFrom(run: RunRecord, step: Step, result: StepResult, at: string): Partial<RunRecord> {
  switch (result.kind) {
    case 'agent':
      if (result.commit) return afterCommit(run, step, result.commit, at);
      return isWriterStep(step) ? UNSETTLED : {};
    case 'aborted':
      return isWriterStep(step) && result.exit === 'lost' ? UNSETTLED : {};
    case 'commit':
      return afterCommit(run, step, result.commit, at);
    case 'prepare':
      return afterPrepare(run, step, result, at);
    case 'verify':
      return step.cancelled ? {} : afterVerify(step, result.status);
    case 'undo':
      return {
        ...moveHead(run, result.head, step.id, at),
        ...changePiece(run, () => ({ undoing: false })),
        ...afterAdopting(run, result.head),
        differsFromBase: result.head !== run.base,
        uncommitted: null,
        changes: [],
        mergeRequested: null,
      };
    case 'merge':
      return { mergeQueuedAt: null };
    case 'sync':
      return { ...moveHead(run, result.head, step.id, at), ...afterSync(run, step, result) };
    case 'forge':
      return afterForge(step, result);
    case 'release':
      return result.head === run.head
        ? {}
        : { ...moveHead(run, result.head, step.id, at), differsFromBase: true, uncommitted: null };
  }
}

const UNSETTLED: Partial<RunRecord> = { uncommitted: { status: 'unknown', output: '' } };

function afterCommit(run: RunRecord, step: Step, commit: CommitResult, at: string): Partial<RunRecord> {
  const { status, output } = commit;
  return {
    ...moveHead(run, commit.head, step.id, at),
    differsFromBase: commit.differsFromBase,
    changes: commit.changes,
    uncommitted: status === 'rejected' || status === 'failed' ? { status, output } : null,
  };
}

function afterPrepare(
  run: RunRecord,
  step: Step,
  result: Extract<StepResult, { kind: 'prepare' }>,
  at: string,
): Partial<RunRecord> {
  if (result.failure || step.cancelled) return {};
  const untouched = run.heads.length === 0 && result.head === result.base;
  return {
    prepared: true,
    ...(untouched ? { base: result.base, head: result.head } : moveHead(run, result.head, step.id, at)),
  };
}

function afterVerify(step: Step, status: Extract<StepResult, { kind: 'verify' }>['status']): Partial<RunRecord> {
  if (status === 'unsettled') return UNSETTLED;
  if (step.order.kind === 'test') return {};
  const passed = status === 'passed' || status === 'skipped';
  if (step.order.kind === 'base_check') return { baseCheck: passed ? 'passed' : 'failed' };
  return { verification: { head: step.head, status, stepId: step.id }, ...(passed && { fixes: null, conflicts: [] }) };
}

import { type AgentCall, type Check, NO_TELEMETRY, type Operation } from '@countersign/shared';
import { leavesWorkUncommitted } from '../model/results.ts';
import type { RunRecord } from '../model/run.ts';
import { type AgentStep, agentResult, committedBy, exitOf, type Step } from '../model/steps.ts';
import { checksOf } from '../policy/checks.ts';
import { taskLabel } from '../policy/plans/plan-parts.ts';

export function agentCallOf(step: AgentStep, place: number): AgentCall {
  const {
    role,
    agent,
    engine,
    tier,
    lens,
    round,
    subject,
    resume,
    conversationReason,
    escalated,
    fallbackFrom,
    repair,
  } = step.order;
  const task = taskLabel(step.order);
  const result = agentResult(step);
  const telemetry = result?.telemetry ?? NO_TELEMETRY;
  const aborted =
    step.result?.kind === 'aborted'
      ? { message: step.result.message, exitCode: null, stdoutTail: '', stderrTail: '' }
      : null;
  return {
    ...telemetry,
    id: step.id,
    place,
    role,
    agent,
    engine,
    tier,
    lens,
    task,
    round,
    conversationReason,
    escalated,
    fallbackFrom,
    repair,
    unusable: step.defect?.problem ?? null,
    model: telemetry.model ?? step.order.model,
    head: subject,
    committed: committedBy(step),
    exit: exitOf(step),
    failure: result?.failure ?? aborted,
    resumed: resume !== null,
    summary: step.summary,
    startedAt: step.startedAt,
    endedAt: step.endedAt,
  };
}

function operationStatus({ order, result }: Step): Operation['status'] {
  switch (result?.kind) {
    case undefined:
      return 'running';
    case 'aborted':
      return result.exit === 'crashed' || result.exit === 'lost' ? 'failed' : 'cancelled';
    case 'prepare':
      return result.failure ? 'failed' : 'passed';
    case 'verify':
      if (result.status === 'unsettled') return 'cancelled';
      if (order.kind === 'test' && order.gate === 'red') return result.status === 'failed' ? 'passed' : 'failed';
      return result.status === 'failed' || result.status === 'error' ? 'failed' : 'passed';
    case 'prove':
      return result.proof.oldTests === 'failed' ? 'failed' : 'passed';
    case 'commit':
      return leavesWorkUncommitted(result.commit.status) ? 'failed' : 'passed';
    case 'reproduce':
      return result.results.every(({ outcome }) => outcome === 'passes') ? 'passed' : 'failed';
    case 'scan':
      return result.findings.length > 0 ? 'failed' : 'passed';
    case 'combine':
      return result.status === 'passed' ? 'passed' : 'failed';
    case 'land':
      return result.status === 'landed' ? 'passed' : result.status === 'raced' ? 'cancelled' : 'failed';
    case 'merge':
      return result.status === 'merged' ? 'passed' : 'failed';
    case 'forge':
    case 'push':
      return result.failure === null ? 'passed' : 'failed';
    default:
      return 'passed';
  }
}

export function operationOf(step: Step, place: number): Operation {
  return {
    id: step.id,
    place,
    kind: step.order.kind,
    head: step.head,
    status: operationStatus(step),
    startedAt: step.startedAt,
    endedAt: step.endedAt,
  };
}

function checkRowsOfStep(runId: string, step: Step): Check[] {
  const size = step.result?.kind === 'combine' ? step.result.members.length : 1;
  return checksOf(step).map((check) => ({
    ...check,
    head: step.order.kind === 'base_check' ? step.base : step.head,
    mergedWith: 'into' in step.order ? step.order.into : null,
    group: size > 1 ? { size, runId } : null,
    mustFail: step.order.kind === 'test' && step.order.gate === 'red',
    stepId: step.id,
    at: step.endedAt ?? step.startedAt,
  }));
}

/** With the checks of the merge queue's groups that another run led. */
export function checkRowsOf(run: RunRecord): Check[] {
  const inGroups = run.merge.groupChecks.flatMap(({ checks, size, runId, ...where }) =>
    checks.map((check) => ({ ...check, ...where, mergedWith: run.baseRef, group: { size, runId }, mustFail: false })),
  );
  const rows = run.steps.flatMap((step) => checkRowsOfStep(run.id, step));
  // The run's own stay in the order of their steps, even if the clock was set back between them.
  for (const row of inGroups) rows.splice(rows.findLastIndex(({ at }) => at <= row.at) + 1, 0, row);
  return rows;
}

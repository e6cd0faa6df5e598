// Turns what agents said and did into facts. No flow is involved, so nothing depends on where the run stands.

import type { Recorder } from '../decision/flow.ts';
import { DUTIES } from '../duties/index.ts';
import type { AgentResult } from '../model/results.ts';
import { type AgentStep, type AnswerDefect, agentResult, isAgentStep } from '../model/steps.ts';
import { batchLimitOf } from '../model/streams.ts';
import { coolDown } from '../policy/agents/health.ts';
import { noteRetry, warnOnce } from '../policy/notes.ts';
import { backoffAfter, couldNotStart, describeFailure, isAgentFault, triesOf } from '../policy/tries.ts';

const TAMPERED: AnswerDefect = {
  problem:
    'A tracked file or HEAD was left changed, so the answer did not count. That is undone; leave both as they are.',
  final: false,
};

export function readAgentResults(c: Recorder): void {
  for (const id of c.run.flow.unreadResults) {
    const step = c.run.steps.findLast((each) => each.id === id);
    if (!step || !isAgentStep(step)) throw new Error(`The run has no agent step ${id}.`);
    const result = agentResult(step);
    if (result?.exit === 'completed') readAnswer(c, step, result);
    else if (!couldNotStart(step)) readFailure(c, step, result);
    if (result?.exit === 'completed') noteUncountedCall(c, step, result);
    c.emit({ type: 'result_read', id });
  }
}

/** Whoever has set a limit in dollars relies on it. */
function noteUncountedCall(c: Recorder, { order }: AgentStep, { telemetry }: AgentResult): void {
  if (telemetry.costUsd !== null || telemetry.inputTokens + telemetry.outputTokens > 0) return;
  const { chosenLimits, request } = c.run;
  const hasLimit =
    chosenLimits.some((key) => key === 'usd' || key === 'usdPerCall') ||
    c.world.hasDailyLimit ||
    (request.batch !== undefined && batchLimitOf(c.world.shared, request.batch) !== null);
  const message = `${order.agent} reported neither tokens nor a cost, so no limit in dollars counts its calls. budget.time and budget.calls do.`;
  if (hasLimit) warnOnce(c, message);
}

function readAnswer(c: Recorder, step: AgentStep, { tampered, answer }: AgentResult): void {
  const { recordAnswer, recordTampering = () => TAMPERED } = DUTIES[step.order.role];
  const defect = tampered ? recordTampering(c, step) : recordAnswer(c, step, answer);
  if (!defect) return;
  c.emit({ type: 'answer_refused', id: step.id, defect });
  noteRetry(c, 'format_invalid', step.order.task, defect.problem);
}

function readFailure(c: Recorder, step: AgentStep, result: AgentResult | null): void {
  const transient = result?.exit === 'transient';
  if (transient && backoffAfter(triesOf(c.run, step.order, step.series), step) === null)
    coolDown(c, step.order.agent, result);
  if (transient || isAgentFault(step)) noteRetry(c, 'agent_error', step.order.task, describeFailure(step));
}

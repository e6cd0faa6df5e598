import type { RunRecord } from '../model/run.ts';
import { isAgentStep, isUpkeep, isWriterStep, receivesSteers, type Step } from '../model/steps.ts';
import type { Changes } from './changes.ts';
import { deliverSteer } from './operator.ts';
import { applyResult } from './results.ts';

export function changeStep(run: RunRecord, id: string, change: Partial<Step>): void {
  const step = run.steps.findLast((each) => each.id === id);
  if (step) Object.assign(step, change);
}

export const STEP_CHANGES: Changes = {
  step_opened(run, { id, order, at }) {
    const step: Step = {
      id,
      order,
      head: run.head,
      base: run.base,
      series: run.flow.series,
      startedAt: at,
      startWorkMs: run.workingMs,
      cancelled: null,
      outdated: false,
      endedAt: null,
      result: null,
      defect: null,
      omitted: 'nothing',
      summary: null,
    };
    run.steps.push(step);
    run.forge.isFresh = false;
    run.flow.noSandbox = null;
    // The branch may hold these commits even if the step then fails.
    if (order.kind === 'prepare') run.merge.included.push(...order.include);
    if (isAgentStep(step)) run.work.assignmentBegun = true;
    if (isWriterStep(step) && !(run.work.uncommitted && run.work.writtenFor)) run.work.writtenFor = run.work.assignment;
    if (receivesSteers(step)) for (const steer of run.operator.steers) deliverSteer(steer, id);
  },
  step_finished(run, { id, result, at }) {
    const step = run.steps.findLast((each) => each.id === id);
    if (!step) return;
    step.result = result;
    step.endedAt = at;
    // Steps that run side by side count once.
    run.workingMs = Math.max(run.workingMs, step.startWorkMs + result.durationMs);
    if (isAgentStep(step)) run.flow.unreadResults.push(id);
    if (result.kind === 'aborted' && result.noSandbox && !isUpkeep(step))
      run.flow.noSandbox = { problem: result.noSandbox, triedAt: step.startedAt };
    applyResult(run, step, result, at);
  },
  result_read({ flow }, { id }) {
    flow.unreadResults = flow.unreadResults.filter((each) => each !== id);
  },
  step_cancelled: (run, { id, exit }) => changeStep(run, id, { cancelled: exit }),
  brief_truncated: (run, { id, omitted = 'source' }) => changeStep(run, id, { omitted }),
  lessons_given(run, { lessons }) {
    run.lessons.push(...lessons);
  },
  ran_unconfined(run) {
    run.unconfined = true;
  },
  answer_refused: (run, { id, defect }) => changeStep(run, id, { defect }),
};

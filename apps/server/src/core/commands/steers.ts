// A steer counts as delivered once it is handed to an agent, and is queued again if that agent never got it.
import type { Recorder } from '../decision/flow.ts';
import type { StepResult } from '../model/results.ts';
import type { SteerRecord } from '../model/run.ts';
import { isOpen, type Step, wasTurnedAway } from '../model/steps.ts';

/** Ignored once the step has ended, as its result has then said which steers it got. */
export function recordLiveSteer(c: Recorder, stepId: string, index: number): void {
  if (c.run.steps.some((step) => step.id === stepId && isOpen(step))) c.emit({ type: 'steer_delivered', index });
}

function queueAgain(c: Recorder, stepId: string, steers: SteerRecord[]): void {
  const indexes = c.run.operator.steers.flatMap((steer, index) =>
    steer.deliveredTo === stepId && steers.includes(steer) ? index : [],
  );
  if (indexes.length > 0) c.emit({ type: 'steers_unheard', indexes });
}

/** `messages` are all that the step's CLI has refused so far, so it is safe to repeat. Some may be no steers. */
export function recordRefusedMessages(c: Recorder, stepId: string, messages: string[]): void {
  const step = c.run.steps.find(({ id }) => id === stepId);
  const sentLive = c.run.operator.steers.filter(({ at }) => step && at >= step.startedAt);
  const refused: SteerRecord[] = [];
  for (const message of messages) {
    const steer = sentLive.find((each) => each.message === message && !refused.includes(each));
    if (steer) refused.push(steer);
  }
  queueAgain(c, stepId, refused);
}

function reachedNoModel(step: Step, result: StepResult): boolean {
  if (result.kind === 'aborted') return result.exit !== 'lost';
  return result.kind === 'agent' && wasTurnedAway({ ...step, result }) && result.telemetry.inputTokens === 0;
}

export function recordUnheardSteers(c: Recorder, step: Step, result: StepResult): void {
  if (reachedNoModel(step, result)) queueAgain(c, step.id, c.run.operator.steers);
  else if (result.kind === 'agent') recordRefusedMessages(c, step.id, result.refusedMessages ?? []);
}

import { ask, type Context, done, flow, hold, type Move, question, step, to } from '../engine/flow.ts';
import type { AbortedResult, StepResult } from '../model/results.ts';
import { exitOf, type OperationOrder, type Step } from '../model/steps.ts';
import { withheld } from '../policy/admission.ts';
import { outOfTime, UNTIMED } from '../policy/budget.ts';

const MAX_LOSSES = 3;

export type Outcome = Exclude<StepResult, AbortedResult>;
type Stages = { try: Step<OperationOrder> };

function attempt(c: Context<OperationOrder>): Move<Stages, Outcome> {
  const standstill = (UNTIMED.includes(c.input.kind) ? null : outOfTime(c.run)) ?? withheld(c);
  return standstill ? hold(standstill) : to('try', step(c.input));
}

/** A step that calls no agent, repeated until it gives a result of its own. */
export const operation = flow<OperationOrder, Stages, Outcome>('operation', {
  start: attempt,
  after: {
    try(c, { result, cancelled }) {
      // Checks that were cancelled may have been cut short; what other steps did is done.
      if (result && result.kind !== 'aborted')
        return cancelled && (result.kind === 'verify' || result.kind === 'prepare') ? attempt(c) : done(result);
      const losses = c.run.steps.filter((each) => each.id.startsWith(c.path) && exitOf(each) === 'lost').length;
      if (result?.exit !== 'crashed' && losses < MAX_LOSSES) return attempt(c);
      const reason = c.input.kind === 'prepare' ? 'setup_failed' : 'internal_error';
      return ask(question(reason, `A step could not run: ${result?.message} Resume once that is mended.`));
    },
  },
});

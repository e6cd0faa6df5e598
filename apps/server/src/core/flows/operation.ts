import type { QuestionReason } from '@countersign/shared';
import {
  ask,
  done,
  type FlowContext,
  type FlowMove,
  flow,
  type Halt,
  hold,
  question,
  step,
  to,
} from '../decision/flow.ts';
import type { AbortedResult, StepResult } from '../model/results.ts';
import type { OperationOrder, Step } from '../model/steps.ts';
import { isoTime } from '../model/world.ts';
import { whyNoStepMayStart } from '../policy/admission.ts';
import { outOfTime, UNTIMED } from '../policy/budget.ts';
import { mayDeliver } from '../policy/dependencies.ts';
import { mayPush } from '../policy/history.ts';
import { relaunchTime } from '../policy/relaunch.ts';
import { stepsInSeries } from '../policy/tries.ts';

const MAX_LOSSES = 3;

/** `withdrawn`: it would have delivered a head that, since it was ordered, may no longer be delivered. */
export type OperationResult = Exclude<StepResult, AbortedResult> | { kind: 'withdrawn' };
type Stages = { try: Step<OperationOrder> };

type C = FlowContext<OperationOrder>;
type RunInWorld = Pick<FlowContext, 'run' | 'world'>;
type Next = FlowMove<Stages, OperationResult>;

/** A step that calls no agent, repeated until it gives a result of its own. */
export const operation = flow<OperationOrder, Stages, OperationResult>('operation', {
  start: next,
  after: {
    try(c, { result, cancelled }) {
      if (!result || result.kind === 'aborted') return next(c);
      // Checks, probes and setup that were cancelled may have been cut short; what other steps did is done.
      return cancelled && ['verify', 'prove', 'reproduce', 'prepare'].includes(result.kind) ? next(c) : done(result);
    },
  },
});

const pushes = (order: OperationOrder): boolean =>
  order.kind === 'push' || (order.kind === 'forge' && order.action === 'publish');

const delivers = (order: OperationOrder): boolean =>
  pushes(order) || (order.kind === 'forge' && order.action === 'merge');

/** Only a position that an earlier release stored leads here without the scan or the hook. */
const skipsAGuard = ({ run, input }: C): boolean => pushes(input) && !mayPush(run);

function next(c: C): Next {
  if ((delivers(c.input) && !mayDeliver(c)) || skipsAGuard(c)) return done({ kind: 'withdrawn' });
  const why = (UNTIMED.includes(c.input.kind) ? null : outOfTime(c.run)) ?? whyNoStepMayStart(c);
  return haltAfterAborts(c, c.input.kind) ?? (why ? hold(why) : to('try', step(c.input)));
}

/** A pause or a question, for a kind of step that has crashed or has lost its runner too often. */
export function haltAfterAborts(c: RunInWorld, kind: OperationOrder['kind']): Halt | null {
  const tries = stepsInSeries(c.run).filter(({ order, result }) => order.kind === kind && result);
  const aborts = abortsInARow(tries);
  const last = aborts.at(-1);
  if (!last || (last.exit !== 'crashed' && aborts.filter(({ exit }) => exit === 'lost').length < MAX_LOSSES))
    return null;
  return haltAfterFailedLaunch(c, tries, kind === 'prepare' ? 'setup_failed' : 'internal_error', last.message);
}

/** Null once it is time for another try. */
export function haltAfterFailedLaunch(
  c: RunInWorld,
  tries: Step[],
  reason: QuestionReason,
  message: string,
): Halt | null {
  const time = relaunchTime(tries);
  if (time === null) return ask(question(reason, `A step could not run: ${message} Resume once that is mended.`));
  const detail = 'A step could not start, for a reason that should pass; trying again in a moment.';
  return time > c.world.now ? hold({ state: 'running', detail, until: isoTime(time) }) : null;
}

/** Back to the last try that gave a result of its own. */
function abortsInARow(tries: Step[]): AbortedResult[] {
  const results = tries.flatMap(({ result }) => result ?? []);
  const since = results.slice(results.findLastIndex((result) => result.kind !== 'aborted') + 1);
  return since.filter((result) => result.kind === 'aborted');
}

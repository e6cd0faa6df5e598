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
import type { RunRecord } from '../model/run.ts';
import type { OperationOrder, Step } from '../model/steps.ts';
import { whyNoStepMayStart } from '../policy/admission.ts';
import { outOfTime, UNTIMED } from '../policy/budget.ts';
import { mayDeliver } from '../policy/dependencies.ts';
import { mayPush } from '../policy/history.ts';
import { stepsInSeries } from '../policy/tries.ts';

const MAX_LOSSES = 3;

/** `withdrawn`: it would have delivered a head that, since it was ordered, may no longer be delivered. */
export type OperationResult = Exclude<StepResult, AbortedResult> | { kind: 'withdrawn' };
type Stages = { try: Step<OperationOrder> };

type C = FlowContext<OperationOrder>;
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
  return askAboutAborts(c.run, c.input.kind) ?? (why ? hold(why) : to('try', step(c.input)));
}

/** The question for a kind of step that has crashed, or has lost its runner too often. */
export function askAboutAborts(run: RunRecord, kind: OperationOrder['kind']): Halt | null {
  const aborts = abortsInARow(run, kind);
  const last = aborts.at(-1);
  if (!last || (last.exit !== 'crashed' && aborts.filter(({ exit }) => exit === 'lost').length < MAX_LOSSES))
    return null;
  const reason = kind === 'prepare' ? 'setup_failed' : 'internal_error';
  return ask(question(reason, `A step could not run: ${last.message} Resume once that is mended.`));
}

/** The latest tries of this kind of operation, back to the last that gave a result of its own. */
function abortsInARow(run: RunRecord, kind: OperationOrder['kind']): AbortedResult[] {
  const results = stepsInSeries(run).flatMap(({ order, result }) => (order.kind === kind && result ? result : []));
  const since = results.slice(results.findLastIndex((result) => result.kind !== 'aborted') + 1);
  return since.filter((result) => result.kind === 'aborted');
}

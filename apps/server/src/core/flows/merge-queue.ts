import { beginLanding } from '../commands/merge-groups.ts';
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
import type { CombineOrder, Departure, GroupOrder, LandOrder } from '../model/merge-queue.ts';
import type { Step } from '../model/steps.ts';
import { whyNoStepMayStart } from '../policy/admission.ts';
import { passedScan } from '../policy/history.ts';
import { asMember, belongsInQueue, dueLanding, nextGroup } from '../policy/merge-groups.ts';
import { describePlace, isFreeToLand, leaderAtWork, lineUp, runsAroundQueue } from '../policy/merge-order.ts';
import { historyScan } from './history-scan.ts';
import { haltAfterAborts, type OperationResult, operation } from './operation.ts';

type Stages = { scan: null; combine: Step<CombineOrder>; move: Step<LandOrder>; catchUp: OperationResult };
type Next = FlowMove<Stages, null>;

const NO_BRANCH = 'The run did not start from a branch, so there is none to merge into. Merge its branch by hand.';

/**
 * Lands the head on its base. The first run in the queue leads: its steps check and land a whole group, while the
 * other members hold. What those steps find is recorded for each member by `commands/merge-groups.ts`.
 */
export const mergeQueue = flow<null, Stages, null>('mergeQueue', {
  start: next,
  after: { scan: () => done(null), combine: () => done(null), move: () => done(null), catchUp: () => done(null) },
});

const wait = (detail: string): Halt => hold({ state: 'queued', detail });

function next(c: FlowContext): Next {
  if (!belongsInQueue(c)) return done(null);
  c.enter('deliver');
  const { baseRef, merge } = c.run;
  if (baseRef === null) return ask(question('delivery_failed', NO_BRANCH));
  if (merge.departure?.isPending) return afterLeaving(merge.departure);
  if (merge.queuedAt === null) c.emit({ type: 'merge_queued' });
  return passedScan(c.run) ? takeTurn(c, baseRef) : to('scan', historyScan(null));
}

function afterLeaving({ follow, detail }: Departure): Next {
  if (!follow) return ask(question('delivery_failed', detail));
  return to('catchUp', operation({ kind: 'sync', commit: follow.commit, movesBase: true, baseTip: follow.tip }));
}

function takeTurn(c: FlowContext, into: string): Next {
  const { run } = c;
  const runs = runsAroundQueue(c);
  const isTaken = (leaderAtWork(runs) ?? run) !== run;
  const landing = isTaken ? null : dueLanding(c);
  if (landing) return whyNotYet(c, 'land') ?? land(c, landing);

  const places = lineUp(runs, run);
  const free = places.filter(isFreeToLand).map((place) => place.run);
  const own = places.find((place) => place.run === run);
  if (own && (isTaken || free[0] !== run)) return wait(describePlace(own, places));
  const group = nextGroup(run, free);
  // Holding gives up the slot, which those scans may need.
  if (!group.every(passedScan)) return wait('Next in the merge queue, once the runs of its group are scanned.');
  return whyNotYet(c, 'combine') ?? to('combine', step({ kind: 'combine', into, members: group.map(asMember) }));
}

/** The waiting is done here and not in `operation`, so that a group is formed when its step starts. */
function whyNotYet(c: FlowContext, kind: GroupOrder['kind']): Halt | null {
  const why = whyNoStepMayStart(c);
  return haltAfterAborts(c, kind) ?? (why && hold(why));
}

function land(c: FlowContext, order: LandOrder): Next {
  beginLanding(c, order);
  return to('move', step(order));
}

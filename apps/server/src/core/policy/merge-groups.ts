// Which runs of the merge queue are checked and landed together.
import type { Recorder } from '../decision/flow.ts';
import type { GroupMember, GroupOrder, LandOrder } from '../model/merge-queue.ts';
import type { RunRecord } from '../model/run.ts';
import { isGroupStep } from '../model/steps.ts';
import type { World } from '../model/world.ts';
import { heldWork, mayDeliver } from './dependencies.ts';
import { isUnderWay } from './merge-order.ts';
import { mergeIsDue } from './merging.ts';

type Reader = Pick<Recorder, 'run' | 'world'>;

export const belongsInQueue = (c: Reader): boolean =>
  c.run.settings.deliver !== 'pull_request' && mergeIsDue(c.run) && mayDeliver(c);

export const asMember = ({ id, head, flow }: RunRecord): GroupMember => ({ id, head, series: flow.series });

/** Whether each member is still in the queue as it was, and its gate holds for that very head. */
export function groupHolds({ run: leader, world }: Reader, members: GroupMember[]): boolean {
  const runOf = (id: string): RunRecord => (id === leader.id ? leader : world.run(id));
  return members.every(({ id, head, series }) => {
    const run = runOf(id);
    const isAsItWas = run.head === head && run.flow.series === series && run.merge.queuedAt !== null;
    const isActive = run === leader ? run.operator.control === 'active' : isUnderWay(run);
    return isAsItWas && isActive && belongsInQueue({ run, world: { ...world, run: runOf } });
  });
}

/** The ids of the members, and of the unmerged runs whose work they hold. */
export function runsLandingWith({ members }: GroupOrder, world: Pick<World, 'run'>): string[] {
  const held = members.flatMap(({ id }) => heldWork({ run: world.run(id), world }));
  const carried = held.flatMap(({ dependency }) => (dependency.operator.control === 'merged' ? [] : dependency));
  return [...new Set([...members, ...carried].map(({ id }) => id))];
}

/** One checkout is set up for a whole group, and one push sends it. The checks and the strategy may differ. */
function termsOf({ repo, settings: { setup, copy, env, verifyTimeout, merge } }: RunRecord): string {
  return JSON.stringify([setup, copy, copy.length > 0 && repo, Object.entries(env).sort(), verifyTimeout, merge.push]);
}

/**
 * The group that `leader` takes from the runs that are free to land. It ends before the first run that does not fit,
 * so that no later arrival overtakes one. After a failure it is the earlier half of the runs that may be to blame.
 */
export function nextGroup(leader: RunRecord, free: RunRecord[]): RunRecord[] {
  const { suspectOf } = leader.merge;
  const candidates = free.filter(({ baseRef }) => baseRef === leader.baseRef);
  if (suspectOf !== null) {
    const suspects = candidates.filter(({ merge }) => merge.suspectOf === suspectOf);
    return suspects.slice(0, Math.ceil(suspects.length / 2));
  }
  const group: RunRecord[] = [];
  for (const run of candidates) {
    const hasRoom = [...group, run].every(({ settings }) => settings.merge.groupSize > group.length);
    if (!hasRoom || run.merge.suspectOf !== null || termsOf(run) !== termsOf(leader)) break;
    group.push(run);
  }
  return group;
}

/** The landing of the combination that the run has just had checked, or one whose outcome it has yet to learn. */
export function dueLanding(c: Reader): LandOrder | null {
  const step = c.run.steps.findLast(isGroupStep);
  if (!step) return null;
  const { order, result, cancelled } = step;
  if (order.kind === 'land') return c.run.merge.landingBy === c.run.id && groupHolds(c, order.members) ? order : null;
  if (cancelled || result?.kind !== 'combine' || result.status !== 'passed') return null;
  const { from, to, placed } = result;
  const members = order.members.filter(({ id }) => result.members.includes(id));
  return groupHolds(c, members) ? { kind: 'land', into: c.run.baseRef ?? order.into, from, to, members, placed } : null;
}

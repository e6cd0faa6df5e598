// The order of the dashboard's list. The server pages the list and the dashboard keeps it live, so both need it.
import type { RunSummary } from './views/run.ts';
import type { RunState } from './vocabulary.ts';

/** Runs are grouped by who acts next. `flagged` runs are ready too. */
export const RUN_GROUPS = ['needs_you', 'working', 'waiting', 'ready', 'flagged', 'done'] as const;
export type RunGroup = (typeof RUN_GROUPS)[number];

const GROUP_OF: Record<RunState, RunGroup> = {
  needs_operator: 'needs_you',
  running: 'working',
  queued: 'waiting',
  waiting: 'waiting',
  paused: 'waiting',
  ready: 'ready',
  merged: 'done',
  stopped: 'done',
  rejected: 'done',
};

export const groupOf = ({ state, flags }: RunSummary): RunGroup =>
  state === 'ready' && flags.length > 0 ? 'flagged' : GROUP_OF[state];

/** Digits that sort the higher number first. */
const descending = (value: number): string => String(BigInt(Number.MAX_SAFE_INTEGER) - BigInt(value)).padStart(17, '0');

/** The places of a group's runs lie between these. */
export function placesOf(group: RunGroup): { from: string; to: string } {
  const index = RUN_GROUPS.indexOf(group);
  return { from: String(index), to: String(index + 1) };
}

/**
 * A text by which the list is sorted: waiting runs in the order they will start, finished ones latest first, and the
 * rest by age so that rows stay put.
 */
export function placeInList(run: RunSummary): string {
  const group = groupOf(run);
  const isByAge = group === 'needs_you' || group === 'working' || group === 'waiting';
  const priority = group === 'waiting' ? descending(run.priority) : '';
  const time = isByAge ? run.createdAt : descending(Date.parse(run.updatedAt));
  return `${placesOf(group).from}${priority}-${time}-${run.id}`;
}

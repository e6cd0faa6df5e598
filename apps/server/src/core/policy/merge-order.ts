// Who is where in a repository's merge queue.
import type { QueuePlace } from '@countersign/shared';
import { clip, plural } from '@countersign/shared/wording';
import type { Recorder } from '../decision/flow.ts';
import { type RunRecord, type Submission, sameRepository } from '../model/run.ts';
import { concernsMergeQueue, liveGroupStep, liveSteps } from '../model/status.ts';

/** A run further back is not told its exact place, so that a landing changes only a few runs of a long queue. */
export const PLACES_COUNTED = 20;

export interface Place {
  run: RunRecord;
  /** How many runs are before it. */
  ahead: number;
  status: QueuePlace['status'];
  /** An earlier run that touches the same files and cannot land yet. */
  yieldsTo: RunRecord | null;
}

export const aroundMergeQueue = (active: RunRecord[], run: Pick<Submission, 'repo' | 'repoId'>): RunRecord[] =>
  active.filter((other) => sameRepository(other, run) && concernsMergeQueue(other));

/** The runs that concern the merge queue, with the deciding run as it is in this decision. */
export function runsAroundQueue({ run, world }: Pick<Recorder, 'run' | 'world'>): RunRecord[] {
  const around = world.mergeQueue();
  const runs = around.map((other) => (other.id === run.id ? run : other));
  return runs.includes(run) ? runs : [...runs, run];
}

/** A run that is paused, asks a question or waits for hours holds up nobody. It is back in its place afterwards. */
export const isUnderWay = ({ operator, flow }: RunRecord): boolean =>
  operator.control === 'active' && (flow.announced.state === 'queued' || flow.announced.state === 'running');

export const hasPlace = (run: RunRecord): boolean =>
  isUnderWay(run) && (run.merge.queuedAt ?? run.merge.turnSince) !== null;

/** The run that is checking or landing a group, or has yet to learn how its landing ended. */
export const leaderAtWork = (runs: RunRecord[]): RunRecord | undefined =>
  runs.find(
    (run) =>
      liveGroupStep(run) ||
      run.merge.landingBy === run.id ||
      liveSteps(run).some(({ order }) => order.kind === 'merge'),
  );

/** Cached, as each run's files are compared with those of many others. */
const fileSets = new WeakMap<string[], Set<string>>();

export function sharesFiles(a: RunRecord, b: RunRecord): boolean {
  if (a.baseRef !== b.baseRef) return false;
  if (a.merge.files === null || b.merge.files === null) return true;
  const theirs = fileSets.get(b.merge.files) ?? new Set(b.merge.files);
  fileSets.set(b.merge.files, theirs);
  return a.merge.files.some((file) => theirs.has(file));
}

function placeStatusOf(run: RunRecord, checked: string[]): Place['status'] {
  if (run.merge.queuedAt === null) return 'resolving';
  if (run.merge.landingBy !== null) return 'landing';
  return checked.includes(run.id) ? 'checking' : 'waiting';
}

const isInGroup = ({ status }: Pick<Place, 'status'>): boolean => status === 'checking' || status === 'landing';

/**
 * First the group at work, then the runs that have paid for a conflict, then the rest by priority and arrival.
 * `deciding` has a place whatever state it last announced.
 */
export function lineUp(runs: RunRecord[], deciding?: RunRecord): Place[] {
  const step = runs.map(liveGroupStep).find((each) => each && !each.cancelled);
  const checked = step?.order.members.map(({ id }) => id) ?? [];
  const since = ({ merge }: RunRecord): number => Date.parse(merge.queuedAt ?? merge.turnSince ?? '');
  const ordered = runs
    .filter((run) => run === deciding || hasPlace(run))
    .map((run) => ({ run, status: placeStatusOf(run, checked), since: since(run) }))
    .sort(
      (a, b) =>
        Number(isInGroup(b)) - Number(isInGroup(a)) ||
        checked.indexOf(a.run.id) - checked.indexOf(b.run.id) ||
        Number(b.run.merge.turnSince !== null) - Number(a.run.merge.turnSince !== null) ||
        b.run.operator.priority - a.run.operator.priority ||
        a.since - b.since,
    );
  const passedOver: RunRecord[] = [];
  return ordered.map(({ run, status }, ahead) => {
    const yieldsTo = status === 'waiting' ? (passedOver.find((other) => sharesFiles(run, other)) ?? null) : null;
    if (yieldsTo || status === 'resolving') passedOver.push(run);
    return { run, ahead, status, yieldsTo };
  });
}

export const isFreeToLand = ({ status, yieldsTo }: Place): boolean => status === 'waiting' && yieldsTo === null;

export function noteOn({ run, status, yieldsTo }: Place): string | null {
  if (status === 'resolving') return `${run.merge.departure?.detail ?? ''} It keeps its turn meanwhile.`.trim();
  if (yieldsTo) return `It waits for "${clip(yieldsTo.title, 80)}", which touches the same files.`;
  return run.merge.suspectOf === null ? null : 'Its group failed, and is tried again in halves.';
}

/** The `detail` of a run that holds in the queue. */
export function describePlace(place: Place, places: Place[]): string {
  if (isInGroup(place)) {
    const others = places.filter(isInGroup).length - 1;
    const company = others > 0 ? ` with ${plural(others, 'other run')}` : '';
    const isLanding = place.status === 'landing';
    return isLanding ? `Landing on ${place.run.baseRef}${company}.` : `In the merge queue, being checked${company}.`;
  }
  const ahead = place.ahead > PLACES_COUNTED ? `more than ${PLACES_COUNTED} runs` : plural(place.ahead, 'run');
  const where = place.ahead > 0 ? `In the merge queue, behind ${ahead}.` : 'Next in the merge queue.';
  return `${where} ${noteOn(place) ?? ''}`.trim();
}

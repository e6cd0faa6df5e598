import { type RunRecord, type Submission, sameRepository } from '../model/run.ts';
import { statusOf } from '../model/status.ts';
import { describePlace, isFreeToLand, lineUp, PLACES_COUNTED } from '../policy/merge-order.ts';
import { scopesOverlap } from './slots.ts';
import type { Snapshot } from './snapshot.ts';
import { isQueued } from './standing.ts';

type Repository = Pick<Submission, 'repo' | 'repoId'>;

/** The runs that the repository's merge queue has anything to do with. */
export const aroundQueueOf = ({ active }: Snapshot, repository: Repository): RunRecord[] =>
  active.list('aroundMergeQueue').filter((other) => sameRepository(other, repository));

/** Those of them that the queue waits for. It goes on without one that cannot start while another writes in its scope. */
export function countedInQueueOf(snapshot: Snapshot, repository: Repository): RunRecord[] {
  const writing = snapshot.working.filter(({ merge }) => merge.queuedAt === null);
  return aroundQueueOf(snapshot, repository).filter((run) => {
    const isWaiting = isQueued(run) && run.merge.queuedAt !== null && run.merge.landingBy === null;
    return !isWaiting || !writing.some((other) => scopesOverlap(run, other));
  });
}

/**
 * The ids of the runs that are far back in the merge queues of these, and already say so. Each would line up the whole
 * queue, only to go on waiting.
 */
export function idsFarBackInQueue(snapshot: Snapshot, runs: RunRecord[]): Set<string> {
  if (snapshot.active.count('aroundMergeQueue') <= PLACES_COUNTED) return new Set();
  const oneOfEach = new Map(runs.filter(({ merge }) => merge.queuedAt !== null).map((run) => [run.repoId, run]));
  return new Set([...oneOfEach.values()].flatMap((run) => farBackIn(snapshot, run)));
}

export function withoutThoseFarBack(snapshot: Snapshot, runs: RunRecord[]): RunRecord[] {
  const farBack = idsFarBackInQueue(snapshot, runs);
  return runs.filter(({ id }) => !farBack.has(id));
}

function farBackIn(snapshot: Snapshot, repository: Repository): string[] {
  const places = lineUp(countedInQueueOf(snapshot, repository));
  const next = places.find(isFreeToLand);
  return places
    .filter((place) => place.ahead > PLACES_COUNTED && place.status === 'waiting' && place !== next)
    .filter((place) => statusOf(place.run).detail === describePlace(place, places))
    .map(({ run }) => run.id);
}

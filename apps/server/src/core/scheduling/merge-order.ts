import { type RunRecord, type Submission, sameRepository } from '../model/run.ts';
import { liveSteps } from '../model/status.ts';
import { isQueued } from './slots.ts';

const isMerging = (run: RunRecord): boolean =>
  liveSteps(run).some(({ order }) => order.kind === 'merge' || (order.kind === 'scan' && run.merge.queuedAt !== null));

/** Ids of the runs that wait to land in this run's repository, by priority and then by arrival. One that is merging stays first until it ends. */
export function mergeQueueOf(active: RunRecord[], run: Submission): string[] {
  return active
    .filter((other) => sameRepository(other, run))
    .filter((other) => isMerging(other) || (other.merge.queuedAt !== null && isQueued(other)))
    .sort(
      (a, b) =>
        Number(isMerging(b)) - Number(isMerging(a)) ||
        b.operator.priority - a.operator.priority ||
        (a.merge.queuedAt ?? '').localeCompare(b.merge.queuedAt ?? ''),
    )
    .map(({ id }) => id);
}

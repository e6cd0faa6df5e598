import type { RunRecord } from '../model/run.ts';
import type { Changes } from './changes.ts';

/** The run is out of the queue, with nothing left to do about why. */
export function dropFromQueue({ merge }: RunRecord): void {
  merge.queuedAt = null;
  merge.suspectOf = null;
  if (merge.departure) merge.departure.isPending = false;
}

export const MERGE_QUEUE_CHANGES: Changes = {
  merge_queued({ merge }, { at }) {
    merge.queuedAt = merge.turnSince ?? at;
    merge.departure = null;
  },
  merge_queue_left(run, { departure, failedTree, at }) {
    const { merge } = run;
    merge.turnSince = departure.reason === 'conflict' ? merge.queuedAt : null;
    dropFromQueue(run);
    merge.departure = { ...departure, at, isPending: departure.reason !== 'withdrawn' };
    if (failedTree) merge.failedTrees.push(failedTree);
  },
  group_checked({ merge }, { checked, at }) {
    merge.groupChecks.push({ ...checked, at });
  },
  suspicion_changed({ merge }, { suspectOf }) {
    merge.suspectOf = suspectOf;
  },
  landing_begun({ merge }, { by, candidate }) {
    merge.landingBy = by;
    if (candidate) merge.candidates.push(candidate);
  },
  landing_ended({ merge }, { isOutcomeKnown }) {
    merge.landingBy = null;
    merge.mayHaveLanded = !isOutcomeKnown;
  },
  landed_by_hand({ merge, head }, { commit, hadPassed }) {
    merge.candidates.push({ head, commit });
    merge.landedUnpassed = !hadPassed;
  },
  landed(run, { commit, isOnlyUpstream }) {
    dropFromQueue(run);
    Object.assign(run.merge, { landedAs: commit, isOnlyUpstream, turnSince: null, departure: null });
  },
  landing_fate_changed({ merge, head }, { landedAs, takenBack, at }) {
    if (landedAs !== merge.landedAs) merge.candidates.push({ head, commit: landedAs });
    Object.assign(merge, { landedAs, takenBack: takenBack && { ...takenBack, at } });
  },
  dependency_left_out({ merge }, { head }) {
    merge.included = merge.included.filter((commit) => commit !== head);
  },
};

import type { MergeQueue } from '@countersign/shared';
import type { RunRecord } from '../model/run.ts';
import { concernsMergeQueue, liveGroupStep } from '../model/status.ts';
import { aroundMergeQueue, hasPlace, lineUp, noteOn } from '../policy/merge-order.ts';

const named = ({ id, title, head }: RunRecord): Pick<RunRecord, 'id' | 'title' | 'head'> => ({ id, title, head });

function queueOf(runs: RunRecord[], departed: RunRecord[]): Omit<MergeQueue, 'repo'> {
  const [step = null] = runs.flatMap((run) => {
    const live = liveGroupStep(run);
    return live ? { runId: run.id, stepId: live.id, startedAt: live.startedAt } : [];
  });
  return {
    runs: lineUp(runs).map((place) => ({
      ...named(place.run),
      into: place.run.baseRef,
      status: place.status,
      note: noteOn(place),
    })),
    step,
    left: departed.flatMap((run) => {
      const { departure } = run.merge;
      if (!departure || hasPlace(run)) return [];
      return { ...named(run), reason: departure.reason, detail: departure.detail, at: departure.at };
    }),
  };
}

/** One for each repository that has a run in its queue, or one that has left it. */
export function mergeQueuesOf(active: RunRecord[], departed: RunRecord[]): MergeQueue[] {
  const oneOfEach = new Map([...active.filter(concernsMergeQueue), ...departed].map((run) => [run.repoId, run]));
  return [...oneOfEach]
    .map(([repo, run]) => ({
      repo,
      ...queueOf(
        aroundMergeQueue(active, run),
        departed.filter(({ repoId }) => repoId === repo),
      ),
    }))
    .filter(({ runs, left }) => runs.length + left.length > 0);
}

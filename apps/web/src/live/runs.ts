import type { Run, RunSummary } from '@countersign/shared';
import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { useEffect } from 'react';
import { createStore, useStore } from 'zustand';
import { api, queryClient, trpc } from './client.ts';
import { EMPTY_RUN_CACHE, type ReceivedHeartbeat, type RunCache, withoutRuns, withRuns } from './run-cache.ts';

const PAGE_SIZE = 200;
const NO_HEARTBEATS: readonly ReceivedHeartbeat[] = [];

export const runCache = createStore(() => EMPTY_RUN_CACHE);

async function loadList(archived: boolean, signal: AbortSignal): Promise<number> {
  const knownBefore = runCache.getState().runs;
  const listed = new Set<string>();
  let cursor: string | undefined;
  do {
    const page = await api.runs.list.query({ archived, limit: PAGE_SIZE, cursor }, { signal });
    for (const run of page.runs) listed.add(run.id);
    runCache.setState(withRuns(runCache.getState(), page.runs));
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
  // No batch tells of a run that left this list while the page was offline, so drop those that are no longer listed.
  const hasLeftList = (run: RunSummary): boolean =>
    run.archived === archived && !listed.has(run.id) && knownBefore.get(run.id) === run;
  runCache.setState(withoutRuns(runCache.getState(), hasLeftList));
  return listed.size;
}

/** Loads one list into the run cache, where live batches then keep it current. */
export function useRunList(archived: boolean): UseQueryResult<number> {
  return useQuery({
    queryKey: ['run-list', archived],
    queryFn: ({ signal }) => loadList(archived, signal),
    staleTime: Number.POSITIVE_INFINITY,
  });
}

export function useRuns(): RunCache['runs'] {
  return useStore(runCache, ({ runs }) => runs);
}

/** The latest heartbeats of a run's live steps, the newest last. */
export function useHeartbeats(run: RunSummary): readonly ReceivedHeartbeat[] {
  const known = useStore(runCache, ({ heartbeats }) => heartbeats.get(run.id) ?? NO_HEARTBEATS);
  // An ended call's cost is in the run's usage, so its heartbeat would count it twice.
  return known.filter(({ stepId }) => run.liveSteps.includes(stepId));
}

/** A whole run, fetched again whenever its summary shows that it has changed. */
export function useRun(id: string): UseQueryResult<Run, { message: string }> {
  const query = useQuery(trpc.runs.get.queryOptions({ id }));
  const { data, isFetching, isError, refetch } = query;
  const isStale = useStore(
    runCache,
    ({ runs }) => data !== undefined && (runs.get(data.id)?.version ?? 0) > data.version,
  );
  useEffect(() => {
    if (isStale && !isFetching && !isError) void refetch();
  }, [isStale, isFetching, isError, refetch]);
  return query;
}

/** Stores the run that a mutation answered with, so the page need not wait for the live batch. */
export function cacheRun(run: Run): Run {
  queryClient.setQueryData(trpc.runs.get.queryKey({ id: run.id }), (known) =>
    known && known.version > run.version ? known : run,
  );
  runCache.setState(withRuns(runCache.getState(), [run]));
  return run;
}

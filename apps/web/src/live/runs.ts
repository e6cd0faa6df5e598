import type { Run, RunSummary } from '@countersign/shared';
import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { useEffect } from 'react';
import { createStore, useStore } from 'zustand';
import { queryClient, trpc } from './client.ts';
import { EMPTY_RUN_CACHE, type ReceivedHeartbeat, type RunCache, withRuns } from './run-cache.ts';

const NO_HEARTBEATS: readonly ReceivedHeartbeat[] = [];

export const runCache = createStore(() => EMPTY_RUN_CACHE);

export function useRuns(): RunCache['runs'] {
  return useStore(runCache, ({ runs }) => runs);
}

/** The summary of the run that an id, or the start of one, names. It is fetched if no list has brought it. */
export function useSummary(id: string | undefined): RunSummary | undefined {
  const known = useStore(runCache, ({ runs }) => runs.get(id ?? ''));
  const { data } = useQuery(trpc.runs.get.queryOptions({ id: id ?? '' }, { enabled: Boolean(id) && !known }));
  return useStore(runCache, ({ runs }) => known ?? runs.get(data?.id ?? '')) ?? data;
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

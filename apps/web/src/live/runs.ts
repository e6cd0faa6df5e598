import type { ActionRequest, Run, RunSummary } from '@countersign/shared';
import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { useEffect } from 'react';
import { createStore, useStore } from 'zustand';
import { type Beat, type Board, EMPTY_BOARD, withoutRuns, withRuns } from './board.ts';
import { api, queryClient, trpc } from './client.ts';

const PAGE_SIZE = 200;
const NO_BEATS: readonly Beat[] = [];

export const board = createStore(() => EMPTY_BOARD);

async function loadList(archived: boolean, signal: AbortSignal): Promise<number> {
  const knownBefore = board.getState().runs;
  const listed = new Set<string>();
  let cursor: string | undefined;
  do {
    const page = await api.runs.list.query({ archived, limit: PAGE_SIZE, cursor }, { signal });
    for (const run of page.runs) listed.add(run.id);
    board.setState(withRuns(board.getState(), page.runs));
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
  // A run that left this list while the page was offline is announced by nothing but its absence.
  const left = (run: RunSummary): boolean =>
    run.archived === archived && !listed.has(run.id) && knownBefore.get(run.id) === run;
  board.setState(withoutRuns(board.getState(), left));
  return listed.size;
}

/** Loads one list into the board, where live batches then keep it current. */
export function useRunList(archived: boolean): UseQueryResult<number> {
  return useQuery({
    queryKey: ['run-list', archived],
    queryFn: ({ signal }) => loadList(archived, signal),
    staleTime: Number.POSITIVE_INFINITY,
  });
}

export function useRuns(): Board['runs'] {
  return useStore(board, ({ runs }) => runs);
}

/** The latest heartbeats of a run's live steps, the newest last. */
export function useBeats(run: RunSummary): readonly Beat[] {
  return useStore(board, ({ beats }) => (run.workingSince === null ? NO_BEATS : (beats.get(run.id) ?? NO_BEATS)));
}

/** A whole run, fetched again whenever its summary shows that it has changed. */
export function useRun(id: string): UseQueryResult<Run, { message: string }> {
  const query = useQuery(trpc.runs.get.queryOptions({ id }));
  const { data, isFetching, isError, refetch } = query;
  const behind = useStore(board, ({ runs }) => data !== undefined && (runs.get(data.id)?.version ?? 0) > data.version);
  useEffect(() => {
    if (behind && !isFetching && !isError) void refetch();
  }, [behind, isFetching, isError, refetch]);
  return query;
}

/** Takes in a run that a mutation answered with, so the page need not wait for the live batch. */
export function adopt(run: Run): Run {
  queryClient.setQueryData(trpc.runs.get.queryKey({ id: run.id }), (known) =>
    known && known.version > run.version ? known : run,
  );
  board.setState(withRuns(board.getState(), [run]));
  return run;
}

export async function act(id: string, { action, ...body }: ActionRequest): Promise<Run> {
  const procedure = api.runs[action === 'approve-plan' ? 'approvePlan' : action];
  // `ActionRequest` pairs each action with its body, but the compiler loses the pairing once they are apart.
  return adopt(await procedure.mutate({ id, ...body } as never));
}

import type { Activity, TranscriptEntry } from '@countersign/shared';
import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { useEffect, useMemo } from 'react';
import { createStore, type StoreApi, useStore } from 'zustand';
import { api, newRequestId, queryClient } from '../../live/client.ts';
import { connection, staySubscribed } from '../../live/connection.ts';
import { type TranscriptBlock, withEntries } from './blocks.ts';

const PAGE_SIZE = 1000;

export interface LoadedTranscript {
  blocks: readonly TranscriptBlock[];
  /** Entries read so far. */
  count: number;
  /** Null until the first page has come. */
  total: number | null;
}

interface Reader {
  state: StoreApi<LoadedTranscript>;
  queryKey: string[];
  /** Reads every page that is missing. */
  fetchMissing(signal: AbortSignal): Promise<number>;
  /** Has the query read on, or start again if it has finished. */
  catchUp(): void;
  addLiveEntries(activities: Activity[]): void;
}

/** Joins fetched pages and live events by each entry's index: an overlap is dropped, and a gap is fetched. */
function createReader(id: string, step: string): Reader {
  const state = createStore<LoadedTranscript>(() => ({ blocks: [], count: 0, total: null }));
  // Each reader starts empty, so none may take another's fetch for its own.
  const queryKey = ['transcript', newRequestId()];
  let isBehind = false;
  function addEntries(entries: TranscriptEntry[], offset: number, total: number): void {
    const known = state.getState();
    const fresh = entries.slice(known.count - offset);
    const blocks = fresh.length > 0 ? withEntries(known.blocks, fresh, known.count) : known.blocks;
    state.setState({
      blocks,
      count: known.count + fresh.length,
      total: Math.max(total, known.total ?? 0),
    });
  }
  async function fetchMissing(signal: AbortSignal): Promise<number> {
    do {
      isBehind = false;
      const offset = state.getState().count;
      const page = await api.runs.transcript.query({ id, step, offset, limit: PAGE_SIZE }, { signal });
      addEntries(page.entries, page.offset, page.total);
      isBehind ||= page.entries.length > 0 && state.getState().count < page.total;
    } while (isBehind);
    return state.getState().count;
  }
  function catchUp(): void {
    isBehind = true;
    void queryClient.refetchQueries({ queryKey, type: 'active' }, { cancelRefetch: false });
  }
  function addLiveEntries(activities: Activity[]): void {
    const first = activities[0]?.index;
    if (first === undefined) return;
    const hasNoGap =
      first <= state.getState().count && activities.every(({ index }, offset) => index === first + offset);
    if (hasNoGap) addEntries(activities, first, first + activities.length);
    else catchUp();
  }
  return { state, queryKey, fetchMissing, catchUp, addLiveEntries };
}

/** A step's whole transcript, growing while the step is live. `query` says how the fetching goes. */
export function useTranscript(
  runId: string,
  stepId: string,
  isLive: boolean,
): LoadedTranscript & { query: UseQueryResult<number> } {
  const reader = useMemo(() => createReader(runId, stepId), [runId, stepId]);
  const query = useQuery({
    queryKey: reader.queryKey,
    queryFn: ({ signal }) => reader.fetchMissing(signal),
    gcTime: 0,
  });
  const isConnected = useStore(connection) === 'live';
  useEffect(() => {
    if (!isLive || !isConnected) return;
    const unsubscribe = staySubscribed((onEnd) =>
      api.events.live.subscribe(
        { runId },
        {
          ...onEnd,
          // An empty first batch says that the subscription has begun. Fetch what came before it.
          onData: ({ data }) =>
            data.length === 0
              ? reader.catchUp()
              : reader.addLiveEntries(
                  data.filter((event) => event.type === 'activity').filter((event) => event.stepId === stepId),
                ),
        },
      ),
    );
    return () => {
      unsubscribe();
      // The step may have ended before its last entries arrived.
      reader.catchUp();
    };
  }, [reader, runId, stepId, isLive, isConnected]);
  return { ...useStore(reader.state), query };
}

import type { Activity, TranscriptEntry } from '@countersign/shared';
import { useEffect, useMemo } from 'react';
import { createStore, type StoreApi, useStore } from 'zustand';
import { api } from '../../live/client.ts';
import { connection } from '../../live/connection.ts';
import { type TranscriptBlock, withEntries } from './blocks.ts';

const PAGE_SIZE = 1000;

export interface LoadedTranscript {
  blocks: readonly TranscriptBlock[];
  /** Entries read so far. */
  count: number;
  /** Null until the first page has come. */
  total: number | null;
  error: Error | null;
}

interface Reader {
  state: StoreApi<LoadedTranscript>;
  /** Reads every page that is missing. */
  fetchMissing(): Promise<void>;
  addLiveEntries(activities: Activity[]): void;
  setOpen(isOpen: boolean): void;
}

/** Joins fetched pages and live events by each entry's index: an overlap is dropped, and a gap is fetched. */
function createReader(id: string, step: string): Reader {
  const state = createStore<LoadedTranscript>(() => ({ blocks: [], count: 0, total: null, error: null }));
  let isOpen = true;
  let isReading = false;
  let isBehind = false;
  function addEntries(entries: TranscriptEntry[], offset: number, total: number): void {
    const known = state.getState();
    const fresh = entries.slice(known.count - offset);
    const blocks = fresh.length > 0 ? withEntries(known.blocks, fresh, known.count) : known.blocks;
    state.setState({
      blocks,
      count: known.count + fresh.length,
      total: Math.max(total, known.total ?? 0),
      error: null,
    });
  }
  async function fetchMissing(): Promise<void> {
    isBehind = true;
    if (isReading) return;
    isReading = true;
    try {
      while (isBehind && isOpen) {
        isBehind = false;
        const page = await api.runs.transcript.query({ id, step, offset: state.getState().count, limit: PAGE_SIZE });
        addEntries(page.entries, page.offset, page.total);
        isBehind ||= page.entries.length > 0 && state.getState().count < page.total;
      }
    } catch (error) {
      state.setState({ error: error instanceof Error ? error : new Error(String(error)) });
    } finally {
      isReading = false;
    }
  }
  function addLiveEntries(activities: Activity[]): void {
    const first = activities[0]?.index;
    if (first === undefined) return;
    const hasNoGap =
      first <= state.getState().count && activities.every(({ index }, offset) => index === first + offset);
    if (hasNoGap) addEntries(activities, first, first + activities.length);
    else void fetchMissing();
  }
  return {
    state,
    fetchMissing,
    addLiveEntries,
    setOpen(open) {
      isOpen = open;
    },
  };
}

/** A step's whole transcript, growing while the step is live. */
export function useTranscript(runId: string, stepId: string, isLive: boolean): LoadedTranscript & { retry(): void } {
  const reader = useMemo(() => createReader(runId, stepId), [runId, stepId]);
  const isConnected = useStore(connection) === 'live';
  useEffect(() => {
    reader.setOpen(true);
    void reader.fetchMissing();
    const live =
      isLive && isConnected
        ? api.events.live.subscribe(
            { runId },
            {
              // An empty first batch says that the subscription has begun. Fetch what came before it.
              onData: ({ data }) =>
                data.length === 0
                  ? reader.fetchMissing()
                  : reader.addLiveEntries(
                      data.filter((event) => event.type === 'activity').filter((event) => event.stepId === stepId),
                    ),
            },
          )
        : null;
    return () => {
      reader.setOpen(false);
      live?.unsubscribe();
    };
  }, [reader, runId, stepId, isLive, isConnected]);
  return { ...useStore(reader.state), retry: reader.fetchMissing };
}

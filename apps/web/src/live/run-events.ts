import type { RunSummary, StoredEvent } from '@countersign/shared';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { api } from './client.ts';

const NO_EVENTS: StoredEvent[] = [];

/** A run's stored events as of its version, oldest first. */
export function useRunEvents({ id, version }: RunSummary): { events: StoredEvent[]; error: Error | null } {
  const { data, error } = useQuery({
    queryKey: ['run-events', id, version],
    queryFn: () => api.runs.events.query({ id }),
    placeholderData: keepPreviousData,
    gcTime: 10_000,
  });
  return { events: data?.events ?? NO_EVENTS, error };
}

import type { RunSummary, StoredEvent } from '@countersign/shared';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { api } from './client.ts';

interface RunEvents {
  events: StoredEvent[];
  /** By a step's place. */
  stepSeqs: number[];
}

const NO_EVENTS: RunEvents = { events: [], stepSeqs: [] };

/** A run's stored events as of its version, oldest first. */
export function useRunEvents({ id, version }: RunSummary): RunEvents & { error: Error | null } {
  const { data, error } = useQuery({
    queryKey: ['run-events', id, version],
    queryFn: () => api.runs.events.query({ id }),
    placeholderData: keepPreviousData,
    gcTime: 10_000,
  });
  return { ...(data ?? NO_EVENTS), error };
}

import { useSearch } from '@tanstack/react-router';
import { useEffect } from 'react';
import { RUN_ROUTE } from '../../domain/run-route.ts';
import { usePlace } from '../../ui/places.ts';

export type TabSearches = Record<string, Record<string, string | undefined>>;

/** What the address held when each of a run's tabs was last on show: the chosen heads, file or step. */
export function useTabSearches(runId: string, tab: string | undefined): TabSearches {
  const search = useSearch({ from: RUN_ROUTE });
  const [searches, update] = usePlace<TabSearches>(`tabs/${runId}`, {});
  useEffect(() => {
    if (tab) update((before) => ({ ...before, [tab]: search }));
  }, [tab, search, update]);
  return searches;
}

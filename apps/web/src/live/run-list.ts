// The run list, loaded a page of each group at a time. The runs go to the run cache, where live batches keep them current.
import {
  groupOf,
  placeInList,
  RUN_GROUPS,
  type RunFilter,
  type RunGroup,
  type RunGroupPage,
  type RunSummary,
} from '@countersign/shared';
import { searchedText } from '@countersign/shared/wording';
import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { hasEveryWord } from '../ui/text-search.ts';
import { api, queryClient, trpc } from './client.ts';
import { withoutRuns, withRuns } from './run-cache.ts';
import { runCache } from './runs.ts';

export const PAGE_SIZE = 100;
const ALWAYS_WHOLE: RunGroup[] = ['needs_you', 'working'];
/** So that a search asks the server once for each pause in the typing. */
const TYPING_MS = 150;

/**
 * For each group that is not yet whole: how many runs it has, and the place of the last one that is loaded. Null for
 * one that the user has loaded to its end.
 */
export type Unloaded = Partial<Record<RunGroup, { total: number; after: string } | null>>;

const keyOf = (filter: RunFilter): unknown[] => ['run-list', filter];

export const matchesText = (run: RunSummary, text: string): boolean =>
  hasEveryWord(`${searchedText(run)} ${run.detail ?? ''}`, text);

export function matchesFilter(run: RunSummary, { search, repo, state, batch, archived = false }: RunFilter): boolean {
  if (run.archived !== archived || (state && run.state !== state) || (batch && run.batch !== batch)) return false;
  return (!repo || run.repo === repo) && (!search || matchesText(run, search));
}

/** Fetches a page of one group after `cursor`, or without these the first page of each. */
async function loadPages(
  filter: RunFilter,
  from: { group?: RunGroup; cursor?: string },
  signal?: AbortSignal,
): Promise<RunGroupPage[]> {
  const knownBefore = runCache.getState().runs;
  const { groups } = await api.runs.groups.query({ ...filter, ...from, limit: PAGE_SIZE }, { signal });
  const arrived = groups.flatMap(({ runs }) => runs);
  const listed = new Set(arrived.map(({ id }) => id));
  // No batch tells of a run that changed while the page was offline, so drop those that should be here and are not.
  function hasLeft(run: RunSummary): boolean {
    if (listed.has(run.id) || knownBefore.get(run.id) !== run) return false;
    const [page, place] = [groups.find(({ group }) => group === groupOf(run)), placeInList(run)];
    const isOnPage = page !== undefined && place > (from.cursor ?? '') && place <= (page.nextCursor ?? place);
    // Not every role may search the details.
    return isOnPage && matchesFilter({ ...run, detail: null }, filter);
  }
  runCache.setState(withoutRuns(withRuns(runCache.getState(), arrived), hasLeft));
  return groups;
}

const restOf = (page: RunGroupPage | undefined): Unloaded[RunGroup] =>
  page?.nextCursor ? { total: page.total, after: page.nextCursor } : null;

/** After a lost connection, each group is loaded as far as it was before. */
async function loadList(filter: RunFilter, signal: AbortSignal): Promise<Unloaded> {
  const before = queryClient.getQueryData<Unloaded>(keyOf(filter));
  if (filter.search && !before) await new Promise((done) => setTimeout(done, TYPING_MS));
  const unloaded: Unloaded = {};
  for (const page of await loadPages(filter, {}, signal)) {
    const { group } = page;
    const wasLoadedToEnd = before?.[group] === null;
    const isWanted = (after: string): boolean =>
      ALWAYS_WHOLE.includes(group) || wasLoadedToEnd || after < (before?.[group]?.after ?? '');
    let rest = restOf(page);
    while (rest && isWanted(rest.after))
      rest = restOf((await loadPages(filter, { group, cursor: rest.after }, signal))[0]);
    if (rest || wasLoadedToEnd) unloaded[group] = rest;
  }
  return unloaded;
}

/** Loads a group's next page, or with `all` every one that is left. */
export async function loadMore(filter: RunFilter, group: RunGroup, { all = false } = {}): Promise<void> {
  let rest = queryClient.getQueryData<Unloaded>(keyOf(filter))?.[group];
  while (rest) {
    const next = restOf((await loadPages(filter, { group, cursor: rest.after }))[0]);
    queryClient.setQueryData<Unloaded>(keyOf(filter), (unloaded) => ({ ...unloaded, [group]: next }));
    rest = all ? next : undefined;
  }
}

export const isWhole = (unloaded: Unloaded | undefined): boolean =>
  unloaded !== undefined && RUN_GROUPS.every((group) => !unloaded[group]);

function useListQuery(filter: RunFilter, enabled: boolean): UseQueryResult<Unloaded> {
  return useQuery({
    queryKey: keyOf(filter),
    queryFn: ({ signal }) => loadList(filter, signal),
    staleTime: Number.POSITIVE_INFINITY,
    enabled,
  });
}

/** Loads the runs that need someone or are at work, and the first of the others. */
export function useRunList(filter: RunFilter = {}): UseQueryResult<Unloaded> {
  const unfiltered = useListQuery({ archived: filter.archived }, true);
  // If every run is here already, filtering needs no server.
  const isNeeded = unfiltered.data !== undefined && !isWhole(unfiltered.data);
  const filtered = useListQuery(filter, isNeeded);
  return isNeeded ? filtered : unfiltered;
}

/** How many runs each group has now. Live batches cannot say that of a group that is not whole, so the server is asked. */
export function useGroupTotals(filter: RunFilter, unloaded: Unloaded | undefined): RunGroupPage[] | undefined {
  const enabled = unloaded !== undefined && !isWhole(unloaded);
  return useQuery(trpc.runs.groups.queryOptions({ ...filter, limit: 0 }, { enabled })).data?.groups;
}

import type { RunSummary } from '@countersign/shared';
import { useQuery } from '@tanstack/react-query';
import { useNavigate, useSearch } from '@tanstack/react-router';
import { SearchX } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useDeferredValue, useMemo } from 'react';
import { useStore } from 'zustand';
import { NoSandboxCard } from '../../domain/no-sandbox.tsx';
import { filterOf, groupRuns } from '../../domain/run-list.ts';
import { trpc } from '../../live/client.ts';
import { overview } from '../../live/connection.ts';
import { isWhole, matchesFilter, useGroupTotals, useRunList } from '../../live/run-list.ts';
import { useRuns } from '../../live/runs.ts';
import { Button } from '../../ui/button.tsx';
import { usePageName } from '../../ui/layout.tsx';
import { Empty, Loaded, Notice, Skeleton } from '../../ui/states.tsx';
import { Feed } from './feed.tsx';
import { FilterBar } from './filter-bar.tsx';
import { OverviewBar } from './overview-bar.tsx';
import { RunList } from './run-list.tsx';

const Welcome = lazy(() => import('../welcome/welcome.tsx'));
const MergeQueues = lazy(() => import('./merge-queues.tsx'));

const concernsMergeQueue = ({ inMergeQueue, leftMergeQueue, archived, state }: RunSummary): boolean =>
  inMergeQueue || (leftMergeQueue !== null && !archived && state !== 'rejected');

/** Whether a merge queue has runs, where the list is not whole and may have loaded none of them. */
function useHasUnloadedQueue(): boolean {
  const { data: unloaded } = useRunList();
  const enabled = unloaded !== undefined && !isWhole(unloaded);
  const { data } = useQuery(trpc.runs.mergeQueues.queryOptions(undefined, { enabled }));
  return enabled && Boolean(data?.queues.length);
}

export function RunsPage(): ReactNode {
  usePageName('Runs');
  const filters = useSearch({ from: '/' });
  const navigate = useNavigate();
  const noSandbox = useStore(overview, (now) => now?.noSandbox);
  const filter = useMemo(() => filterOf(filters), [filters]);
  const list = useRunList(filter);
  const totals = useGroupTotals(filter, list.data);
  // Deferred, so that a burst of changes to a long list yields to scrolling and typing.
  const known = useDeferredValue(useRuns());
  const isCurrent = known === useRuns();
  const all = useMemo(() => [...known.values()], [known]);
  const shown = useMemo(() => {
    const matching = all.filter((run) => matchesFilter(run, filter));
    return groupRuns(matching, list.data, totals);
  }, [all, filter, list.data, totals]);
  const merging = useMemo(() => all.filter(concernsMergeQueue), [all]);
  const hasQueue = useHasUnloadedQueue() || merging.length > 0;
  const isFiltered = Boolean(filters.q || filters.repo || filters.state || filters.batch);
  const emptyState = isFiltered ? (
    <div className="card">
      <Empty
        icon={SearchX}
        title="No run matches"
        action={<Button onClick={() => navigate({ to: '/' })}>Reset filters</Button>}
      >
        Try other words, another repository or another state.
      </Empty>
    </div>
  ) : (
    <Suspense fallback={<Skeleton />}>
      <Welcome />
    </Suspense>
  );
  return (
    <div className="space-y-4">
      <h1 className="sr-only">Runs</h1>
      {noSandbox && <NoSandboxCard problem={noSandbox} />}
      <OverviewBar />
      <div className="grid items-start gap-4 xl:grid-cols-[minmax(0,1fr)_18rem]">
        <div className="min-w-0 space-y-3">
          <FilterBar filters={filters} runs={all} />
          {shown.length > 0 ? (
            <>
              {list.failureReason && (
                <Notice tone="warn" alert>
                  This list is incomplete, and runs that need you may be missing. {list.failureReason.message}
                </Notice>
              )}
              <RunList filter={filter} groups={shown} />
              {list.isPending && <Skeleton />}
            </>
          ) : (
            <Loaded query={list}>{() => (isCurrent || isFiltered) && emptyState}</Loaded>
          )}
        </div>
        <div className="min-w-0 space-y-4 max-xl:contents xl:self-stretch">
          {hasQueue && (
            <Suspense>
              <MergeQueues runs={merging} />
            </Suspense>
          )}
          <Feed />
        </div>
      </div>
    </div>
  );
}

import type { UseInfiniteQueryResult } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { Button } from '../../ui/button.tsx';
import { Loaded } from '../../ui/states.tsx';
import { toRun } from '../run-route.ts';

const DATE_AND_TIME = new Intl.DateTimeFormat(undefined, {
  dateStyle: 'medium',
  timeStyle: 'medium',
  hourCycle: 'h23',
});

interface ListProps<Entry> {
  query: UseInfiniteQueryResult<Entry[]>;
  empty: ReactNode;
  children(entry: Entry): ReactNode;
}

/** A list of what happened, newest first, that loads older entries when asked. */
export function PagedList<Entry>({ query, empty, children }: ListProps<Entry>): ReactNode {
  return (
    <>
      <div className="card">
        <Loaded query={query}>
          {(entries) => (entries.length === 0 ? empty : <ol className="divide-y">{entries.map(children)}</ol>)}
        </Loaded>
      </div>
      {query.hasNextPage && (
        <Button busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()} className="w-full">
          Show older
        </Button>
      )}
    </>
  );
}

interface RowProps {
  at: string;
  runId: string | null;
  title: string | null;
  aside?: ReactNode;
  children: ReactNode;
}

export function PagedRow({ at, runId, title, aside, children }: RowProps): ReactNode {
  return (
    <li className="grid items-baseline gap-x-4 px-4 py-2.5 md:grid-cols-[10rem_minmax(0,1fr)_minmax(0,22rem)]">
      <time dateTime={at} className="text-soft text-xs tabular-nums">
        {DATE_AND_TIME.format(new Date(at))}
      </time>
      <div className="min-w-0">{children}</div>
      {runId && (
        <div className="flex min-w-0 items-baseline justify-between gap-4">
          <Link {...toRun(runId)} className="link truncate">
            {title ?? runId}
          </Link>
          {aside && <span className="shrink-0 text-soft">{aside}</span>}
        </div>
      )}
    </li>
  );
}

import { EventKind, type StoredEvent } from '@countersign/shared';
import { eventSentence, isRepetition } from '@countersign/shared/wording';
import { useInfiniteQuery } from '@tanstack/react-query';
import { useNavigate, useSearch } from '@tanstack/react-router';
import { Activity } from 'lucide-react';
import type { ReactNode } from 'react';
import { EventFilters, filterOf } from '../../domain/events/event-filters.tsx';
import { PagedList, PagedRow } from '../../domain/events/paged-list.tsx';
import { eventStyle } from '../../domain/status/styles.ts';
import { api, trpc } from '../../live/client.ts';
import { StatusIcon } from '../../ui/badge.tsx';
import { Page } from '../../ui/layout.tsx';
import { Empty } from '../../ui/states.tsx';
import { MarkdownExcerpt } from '../../ui/text.tsx';

const KINDS = EventKind.options;

/** What was asked, or the reason that was given. */
function wordsOf(event: StoredEvent): string | null {
  if (event.type === 'state_change') return event.detail;
  return event.type === 'operator_action' || event.type === 'clearance' || event.type === 'waiver'
    ? event.reason
    : null;
}

export function ActivityPage(): ReactNode {
  const search = useSearch({ from: '/activity' });
  const navigate = useNavigate();
  const { kind = KINDS, ...filter } = filterOf(search, KINDS);
  const query = useInfiniteQuery({
    queryKey: [...trpc.events.feed.pathKey(), search],
    queryFn: ({ pageParam }) => api.events.feed.query({ ...filter, kind, limit: 100, beforeSeq: pageParam }),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: (page) => page.nextBeforeSeq ?? undefined,
    select: ({ pages }) => pages.flatMap((page) => page.events).filter((event) => !isRepetition(event)),
  });
  const empty = (
    <Empty icon={Activity} title="No such events">
      Questions, merges, verdicts, fallbacks and what operators do are listed here.
    </Empty>
  );
  return (
    <Page title="Activity" lead="What happened in every run, newest first." className="max-w-5xl">
      <EventFilters
        search={search}
        kinds={KINDS}
        onChange={(changed) => navigate({ to: '/activity', search: changed, replace: true })}
      />
      <PagedList query={query} empty={empty}>
        {(event) => (
          <PagedRow key={event.seq} at={event.at} runId={event.runId} title={event.title}>
            <div className="flex gap-2">
              <StatusIcon {...eventStyle(event)} className="mt-[3px]" />
              <div className="min-w-0">
                <p className="line-clamp-4">{eventSentence(event)}</p>
                <p className="line-clamp-2 text-soft">
                  <MarkdownExcerpt>{wordsOf(event) ?? ''}</MarkdownExcerpt>
                </p>
              </div>
            </div>
          </PagedRow>
        )}
      </PagedList>
    </Page>
  );
}

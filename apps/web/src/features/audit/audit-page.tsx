import type { EventFilter, EventKind } from '@countersign/shared';
import { ACTION_PAST_TENSE, actorName, MACHINE_ACTION_PAST_TENSE } from '@countersign/shared/wording';
import { useInfiniteQuery } from '@tanstack/react-query';
import { useNavigate, useSearch } from '@tanstack/react-router';
import { Download, ScrollText } from 'lucide-react';
import type { ReactNode } from 'react';
import { EventFilters, filterOf } from '../../domain/events/event-filters.tsx';
import { PagedList, PagedRow } from '../../domain/events/paged-list.tsx';
import { api, trpc } from '../../live/client.ts';
import { downloadFromServer } from '../../live/download.ts';
import { Button } from '../../ui/button.tsx';
import { Page } from '../../ui/layout.tsx';
import { Empty } from '../../ui/states.tsx';
import { Hash } from '../../ui/text.tsx';

type Entry = Awaited<ReturnType<typeof api.audit.list.query>>['entries'][number];

const ACTION_PHRASES: Record<Entry['action'], string> = {
  ...ACTION_PAST_TENSE,
  ...MACHINE_ACTION_PAST_TENSE,
  clearance: 'cleared the head',
  reset_agent: 'reset an agent',
  limit_batch: 'set the limit of a batch',
  accept_lesson: 'accepted a lesson',
  dismiss_lesson: 'dismissed a lesson',
  retire_lesson: 'retired a lesson',
  pause_intake: 'paused new work',
  resume_intake: 'resumed new work',
  create_token: 'created a token',
  revoke_token: 'revoked a token',
};

/** The kinds of which a person or an adjudicator can be the cause. */
const KINDS: EventKind[] = ['merge', 'stop', 'extension', 'ruling', 'action', 'agent', 'machine'];

function exportPath(format: string, { kind, runId, by }: EventFilter): string {
  const query = new URLSearchParams({ format, kind: kind?.join(',') ?? '', runId: runId ?? '', by: by ?? '' });
  return `/api/v1/audit/export?${query}`;
}

export function AuditPage(): ReactNode {
  const search = useSearch({ from: '/audit' });
  const navigate = useNavigate();
  const filter = filterOf(search, KINDS);
  const query = useInfiniteQuery({
    queryKey: [...trpc.audit.list.pathKey(), search],
    queryFn: ({ pageParam }) => api.audit.list.query({ ...filter, beforeSeq: pageParam }),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: (page) => page.nextBeforeSeq ?? undefined,
    select: ({ pages }) => pages.flatMap((page) => page.entries),
  });
  const exports = (
    <div className="flex gap-2">
      {['csv', 'json'].map((format) => (
        <Button
          key={format}
          icon={Download}
          onClick={() => downloadFromServer(exportPath(format, filter), `countersign-audit.${format}`)}
        >
          Export {format.toUpperCase()}
        </Button>
      ))}
    </div>
  );
  const isFiltered = Object.values(filter).some(Boolean);
  const empty = (
    <Empty icon={ScrollText} title={isFiltered ? 'No such entries' : 'Nothing on the record yet'}>
      Every action of an operator and every clearance is listed here.
    </Empty>
  );
  return (
    <Page title="Audit" lead="Who did what to which commit, newest first." aside={exports} className="max-w-5xl">
      <EventFilters
        search={search}
        kinds={KINDS}
        onChange={(changed) => navigate({ to: '/audit', search: changed, replace: true })}
      />
      <PagedList query={query} empty={empty}>
        {(entry) => <AuditRow key={entry.id} entry={entry} />}
      </PagedList>
    </Page>
  );
}

function AuditRow({ entry }: { entry: Entry }): ReactNode {
  return (
    <PagedRow at={entry.at} runId={entry.runId} title={entry.subject} aside={entry.head && <Hash>{entry.head}</Hash>}>
      <b className="font-medium">{actorName(entry.by)}</b> {ACTION_PHRASES[entry.action]}
      {!entry.runId && entry.subject && (
        <>
          : <b className="font-medium">{entry.subject}</b>
        </>
      )}
      {entry.detail && <p className="line-clamp-4 text-soft">{entry.detail}</p>}
      {entry.reason && <p className="text-soft">“{entry.reason}”</p>}
    </PagedRow>
  );
}

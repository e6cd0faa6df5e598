import { ACTION_PAST_TENSE, actorName, MACHINE_ACTION_PAST_TENSE } from '@countersign/shared/wording';
import { useInfiniteQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import { Download, ScrollText } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, trpc } from '../../live/client.ts';
import { downloadFromServer } from '../../live/download.ts';
import { Button } from '../../ui/button.tsx';
import { Page } from '../../ui/layout.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { Hash } from '../../ui/text.tsx';

type Entry = Awaited<ReturnType<typeof api.audit.list.query>>['entries'][number];

const ACTION_PHRASES: Record<Entry['action'], string> = {
  ...ACTION_PAST_TENSE,
  ...MACHINE_ACTION_PAST_TENSE,
  clearance: 'cleared the head',
  reset_agent: 'reset an agent',
  pause_intake: 'paused new work',
  resume_intake: 'resumed new work',
  create_token: 'created a token',
  revoke_token: 'revoked a token',
};

const DATE_AND_TIME = new Intl.DateTimeFormat(undefined, {
  dateStyle: 'medium',
  timeStyle: 'medium',
  hourCycle: 'h23',
});

export function AuditPage(): ReactNode {
  const query = useInfiniteQuery({
    queryKey: trpc.audit.list.pathKey(),
    queryFn: ({ pageParam }) => api.audit.list.query({ beforeSeq: pageParam }),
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
          onClick={() => downloadFromServer(`/api/v1/audit/export?format=${format}`, `countersign-audit.${format}`)}
        >
          Export {format.toUpperCase()}
        </Button>
      ))}
    </div>
  );
  return (
    <Page title="Audit" lead="Who did what to which commit, newest first." aside={exports} className="max-w-5xl">
      <div className="card">
        <Loaded query={query}>
          {(entries) =>
            entries.length === 0 ? (
              <Empty icon={ScrollText} title="Nothing on the record yet">
                Every action of an operator and every clearance is listed here.
              </Empty>
            ) : (
              <ol className="divide-y">
                {entries.map((entry) => (
                  <AuditRow key={entry.id} entry={entry} />
                ))}
              </ol>
            )
          }
        </Loaded>
      </div>
      {query.hasNextPage && (
        <Button busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()} className="w-full">
          Show older
        </Button>
      )}
    </Page>
  );
}

function AuditRow({ entry }: { entry: Entry }): ReactNode {
  return (
    <li className="grid items-baseline gap-x-4 px-4 py-2.5 md:grid-cols-[10rem_minmax(0,1fr)_minmax(0,18rem)_4rem]">
      <time dateTime={entry.at} className="text-soft text-xs tabular-nums">
        {DATE_AND_TIME.format(new Date(entry.at))}
      </time>
      <div className="min-w-0">
        <b className="font-medium">{actorName(entry.by)}</b> {ACTION_PHRASES[entry.action]}
        {!entry.runId && entry.subject && (
          <>
            : <b className="font-medium">{entry.subject}</b>
          </>
        )}
        {entry.detail && <p className="line-clamp-4 text-soft">{entry.detail}</p>}
        {entry.reason && <p className="text-soft">“{entry.reason}”</p>}
      </div>
      {entry.runId && (
        <Link to="/runs/$id/{-$tab}" params={{ id: entry.runId, tab: undefined }} className="link truncate">
          {entry.subject ?? entry.runId}
        </Link>
      )}
      {entry.head && (
        <span className="text-soft md:text-right">
          <Hash>{entry.head}</Hash>
        </span>
      )}
    </li>
  );
}

import type { EventKind, StoredEvent } from '@countersign/shared';
import { eventSentence, isRepetition } from '@countersign/shared/wording';
import { useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import { memo, type ReactNode } from 'react';
import { toRun } from '../../domain/run-route.ts';
import { eventStyle } from '../../domain/status/styles.ts';
import { trpc } from '../../live/client.ts';
import { StatusIcon } from '../../ui/badge.tsx';
import { Ago } from '../../ui/clock.tsx';
import { Panel } from '../../ui/layout.tsx';
import { Loaded } from '../../ui/states.tsx';

const FEED_LENGTH = 25;
const ENTRY = 'flex gap-2.5 px-4 py-2 -outline-offset-2 hover:bg-page';

/** A night brings so many of the other kinds that they would push these off the panel. */
const KINDS: EventKind[] = ['question', 'merge', 'ruling', 'rejection', 'fallback', 'escalation', 'agent', 'action'];

export const Feed = memo(function Feed(): ReactNode {
  const query = useQuery(trpc.events.feed.queryOptions({ limit: FEED_LENGTH, kind: KINDS }));
  const all = (
    <Link to="/activity" className="link">
      See all
    </Link>
  );
  return (
    <Panel title="Activity" aside={all} className="overflow-clip xl:sticky xl:top-17">
      <Loaded query={query}>
        {({ events }) =>
          events.length === 0 ? (
            <p className="p-4 text-soft">Questions, merges, rulings and changes of agent appear here as they happen.</p>
          ) : (
            <ol className="overflow-y-auto py-1 xl:max-h-[calc(100dvh-13.5rem)]">
              {events
                .filter((event) => !isRepetition(event))
                .map((event) => (
                  <li key={event.seq}>
                    <Entry event={event} title={event.title} />
                  </li>
                ))}
            </ol>
          )
        }
      </Loaded>
    </Panel>
  );
});

const Entry = memo(
  function Entry({ event, title }: { event: StoredEvent; title: string | null }): ReactNode {
    const content = (
      <>
        <StatusIcon {...eventStyle(event)} className="mt-[3px]" />
        <span className="min-w-0 grow">
          <span className="line-clamp-3">{eventSentence(event)}</span>
          <span className="flex justify-between gap-2 text-soft text-xs">
            <span className="truncate">{title ?? 'Agents'}</span>
            <Ago at={event.at} className="shrink-0" />
          </span>
        </span>
      </>
    );
    return event.runId ? (
      <Link {...toRun(event.runId)} className={ENTRY}>
        {content}
      </Link>
    ) : (
      <Link to="/agents" className={ENTRY}>
        {content}
      </Link>
    );
  },
  // A stored event never changes, though each refresh brings a new object for it.
  (before, after) => before.event.seq === after.event.seq,
);

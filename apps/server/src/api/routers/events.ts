import { EventFilter, type LiveEvent, StoredEvent, StoredEventType } from '@countersign/shared';
import { z } from 'zod';
import { AuditPage } from '../../access/schemas.ts';
import { Refusal } from '../../core/model/refusal.ts';
import type { Context } from '../context.ts';
import { filterOf } from '../event-filter.ts';
import type { Connection } from '../live/connection.ts';
import { followEvents, followViews } from '../live/follow.ts';
import { guarded, Nothing, pageOf, route, router } from '../procedure.ts';

/** What is listed when neither a type nor a kind is asked for. */
const FEED: StoredEvent['type'][] = [
  'escalation',
  'escalation_unavailable',
  'fallback',
  'fallback_unavailable',
  'review_decision',
  'adjudication',
  'clearance',
  'waiver',
  'agent_status',
];

/** All that waiting for a run needs. */
const FOR_MCP: LiveEvent['type'][] = ['state_change', 'heartbeat'];

const FeedRequest = pageOf(50).extend({
  ...EventFilter.shape,
  type: z.array(StoredEventType).min(1).optional().describe('In a URL, separated by commas.'),
});

const FeedEvent = StoredEvent.and(z.object({ title: z.string().nullable().describe("Its run's.") }));

const LiveRequest = z.strictObject({
  runId: z.string().min(1).optional(),
  lastEventId: z
    .string()
    .regex(/^\d{1,15}$/, 'expected the seq of an event, as a string')
    .nullish(),
});

function connectionOf({ connection }: Context): Connection {
  if (!connection) throw new Refusal('invalid', 'Subscriptions are served over the websocket at /trpc.');
  return connection;
}

export const events = router({
  live: guarded({ role: 'viewer', mcp: true }, LiveRequest.default({})).subscription(({ ctx, input, signal }) => {
    const runId = input.runId && ctx.plane.run(input.runId).id;
    const afterSeq = input.lastEventId ? Number(input.lastEventId) : undefined;
    const types = ctx.caller.role === 'mcp' ? FOR_MCP : undefined;
    return connectionOf(ctx).carry(followEvents(ctx, connectionOf(ctx), { runId, afterSeq, types }, signal));
  }),

  feed: route('GET', '/events', {
    role: 'viewer',
    summary: 'List stored events, newest first',
    input: FeedRequest.prefault({}),
    output: z.object({ events: z.array(FeedEvent), nextBeforeSeq: AuditPage.shape.nextBeforeSeq }),
  }).query(({ ctx, input }) => {
    const { limit, beforeSeq, type, kind } = input;
    const types = type ?? (kind ? undefined : FEED);
    const query = { ...filterOf(ctx.plane, input), types, beforeSeq, limit: limit + 1, newestFirst: true };
    const found = ctx.plane.events(query);
    const events = found.slice(0, limit).map((event) => ({ ...event, title: event.runId && ctx.titleOf(event.runId) }));
    return { events, nextBeforeSeq: found.length > limit ? (events.at(-1)?.seq ?? null) : null };
  }),
});

export const views = router({
  live: guarded({ role: 'viewer' }, Nothing).subscription(({ ctx, signal }) =>
    connectionOf(ctx).carry(followViews(ctx, signal)),
  ),
});

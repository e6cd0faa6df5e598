import { type LiveEvent, StoredEvent } from '@countersign/shared';
import { z } from 'zod';
import { Refusal } from '../../core/model/refusal.ts';
import type { Context } from '../context.ts';
import type { Connection } from '../live/connection.ts';
import { followEvents, followViews } from '../live/follow.ts';
import { guarded, Nothing, pageOf, route, router } from '../procedure.ts';

const FEED: StoredEvent['type'][] = [
  'escalation',
  'escalation_unavailable',
  'fallback',
  'fallback_unavailable',
  'review_decision',
  'adjudication',
  'clearance',
  'agent_status',
];

/** All that waiting for a run needs. */
const FOR_MCP: LiveEvent['type'][] = ['state_change', 'heartbeat'];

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
    summary: "List the latest escalations, fallbacks, verdicts, clearances and changes of agents' health",
    input: pageOf(50).prefault({}),
    output: z.object({ events: z.array(FeedEvent) }),
  }).query(({ ctx, input }) => ({
    events: ctx.plane
      .events({ ...input, types: FEED, newestFirst: true })
      .map((event) => ({ ...event, title: event.runId && ctx.titleOf(event.runId) })),
  })),
});

export const views = router({
  live: guarded({ role: 'viewer' }, Nothing).subscription(({ ctx, signal }) =>
    connectionOf(ctx).carry(followViews(ctx, signal)),
  ),
});

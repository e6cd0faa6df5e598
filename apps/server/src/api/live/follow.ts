import type { LiveEvent } from '@countersign/shared';
import { type TrackedEnvelope, tracked } from '@trpc/server';
import type { ControlPlane } from '../../runtime/control-plane.ts';
import type { Connection } from './connection.ts';
import type { Subscriptions, ViewBatch } from './subscriptions.ts';

const REPLAY_PAGE = 500;

interface Source {
  plane: ControlPlane;
  subscriptions: Subscriptions;
}

/** Every stored event after `afterSeq`, once and in order, then all that happens. Without `afterSeq`, from now. */
export async function* followEvents(
  { plane, subscriptions }: Source,
  connection: Connection,
  { runId, afterSeq, types }: { runId?: string; afterSeq?: number; types?: LiveEvent['type'][] },
  signal: AbortSignal | undefined,
): AsyncGenerator<TrackedEnvelope<LiveEvent[]>> {
  // A cursor from the future, as after a restore, would hide new events until the log had caught up.
  let cursor = Math.min(afterSeq ?? Number.POSITIVE_INFINITY, plane.latestSeq());
  const advanceBy = (events: LiveEvent[]): TrackedEnvelope<LiveEvent[]> => {
    cursor = events.findLast((event) => 'seq' in event)?.seq ?? cursor;
    return tracked(String(cursor), types ? events.filter(({ type }) => types.includes(type)) : events);
  };
  const nextPage = (): LiveEvent[] => plane.events({ runId, afterSeq: cursor, limit: REPLAY_PAGE });

  let page = nextPage();
  while (page.length === REPLAY_PAGE) {
    yield advanceBy(page);
    await connection.drained();
    page = nextPage();
  }
  // The last read and the start of listening share one tick, so no event can fall between them.
  const batches = subscriptions.events.listen(signal);
  // Even an empty batch gives a client that starts from now a cursor to come back with.
  if (page.length > 0 || afterSeq !== cursor) yield advanceBy(page);

  const isNews = (event: LiveEvent): boolean =>
    (runId === undefined || event.runId === runId) && (!('seq' in event) || event.seq > cursor);
  for await (const [batch] of batches) {
    const news = batch.filter(isNews);
    if (news.length > 0) yield advanceBy(news);
  }
}

/** The overview and heartbeats as they are, then every change. */
export async function* followViews(
  { plane, subscriptions }: Source,
  signal: AbortSignal | undefined,
): AsyncGenerator<ViewBatch> {
  const batches = subscriptions.views.listen(signal);
  yield { runs: [], changedState: [], overview: plane.overview(), heartbeats: plane.heartbeats() };
  for await (const [batch] of batches) yield batch;
}

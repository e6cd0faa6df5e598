import { StoredEvent } from '@countersign/shared';
import { and, asc, desc, eq, gt, inArray, lt, max, sql } from 'drizzle-orm';
import type { StampedEvent } from '../core/model/events.ts';
import type { Database } from './database.ts';
import { events } from './tables/runs.ts';

export interface EventQuery {
  runId?: string;
  types?: StoredEvent['type'][];
  afterSeq?: number;
  beforeSeq?: number;
  limit: number;
  newestFirst?: boolean;
}

type Payload = Record<string, unknown>;
type Row = typeof events.$inferSelect;

/** Entry n turns a payload of version n + 1 into the next version. Stored rows are never rewritten. */
const UPGRADES: ((type: string, payload: Payload) => Payload)[] = [];
const PAYLOAD_VERSION = UPGRADES.length + 1;

const PUBLIC_TYPES = new Set<string>(StoredEvent.options.map((option) => option.shape.type.value));

export const isMachineEvent = ({ type }: StampedEvent): boolean => type === 'agent_status' || type === 'intake';

function upgradePayload({ type, version, payload, at }: Row): StampedEvent {
  if (version > PAYLOAD_VERSION)
    throw new Error(`A stored "${type}" event was written by a newer version of Countersign.`);
  const current = UPGRADES.slice(version - 1).reduce(
    (fields, upgrade) => upgrade(type, fields),
    JSON.parse(payload) as Payload,
  );
  return { type, at, ...current } as StampedEvent;
}

const published = (event: StampedEvent, runId: string | null, seq: number): StoredEvent =>
  ({ ...event, runId, seq }) as StoredEvent;

export class EventLog {
  private readonly insert;
  private readonly byRun;
  private readonly publicByRun;

  constructor(private readonly database: Database) {
    const { placeholder } = sql;
    this.insert = database
      .insert(events)
      .values({
        runId: placeholder('runId'),
        type: placeholder('type'),
        public: placeholder('public'),
        version: PAYLOAD_VERSION,
        at: placeholder('at'),
        payload: placeholder('payload'),
      })
      .prepare();
    this.byRun = database
      .select()
      .from(events)
      .where(eq(events.runId, placeholder('runId')))
      .orderBy(asc(events.seq))
      .prepare();
    this.publicByRun = database
      .select()
      .from(events)
      .where(and(eq(events.runId, placeholder('runId')), eq(events.public, true)))
      .orderBy(asc(events.seq))
      .prepare();
  }

  /** Gives those of the events that clients may see. */
  append(run: string | null, batch: StampedEvent[]): StoredEvent[] {
    return batch.flatMap((event) => {
      const { type, at, ...payload } = event;
      const runId = isMachineEvent(event) ? null : run;
      const isPublic = PUBLIC_TYPES.has(type);
      const { lastInsertRowid } = this.insert.run({
        runId,
        type,
        public: isPublic,
        at,
        payload: JSON.stringify(payload),
      });
      return isPublic ? [published(event, runId, Number(lastInsertRowid))] : [];
    });
  }

  ofRun(runId: string): StampedEvent[] {
    return this.byRun.all({ runId }).map(upgradePayload);
  }

  publicOfRun(runId: string): StoredEvent[] {
    return this.publicByRun.all({ runId }).map((row) => published(upgradePayload(row), runId, row.seq));
  }

  publicEvents({ runId, types, afterSeq, beforeSeq, limit, newestFirst }: EventQuery): StoredEvent[] {
    const conditions = and(
      eq(events.public, true),
      runId === undefined ? undefined : eq(events.runId, runId),
      types && inArray(events.type, types),
      afterSeq === undefined ? undefined : gt(events.seq, afterSeq),
      beforeSeq === undefined ? undefined : lt(events.seq, beforeSeq),
    );
    const rows = this.database
      .select()
      .from(events)
      .where(conditions)
      .orderBy((newestFirst ? desc : asc)(events.seq))
      .limit(limit)
      .all();
    return rows.map((row) => published(upgradePayload(row), row.runId, row.seq));
  }

  latestSeq(): number {
    return (
      this.database
        .select({ seq: max(events.seq) })
        .from(events)
        .get()?.seq ?? 0
    );
  }
}

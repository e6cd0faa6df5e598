import {
  EVENT_KINDS,
  type EventFilter,
  type EventPattern,
  type RunSettings,
  type StoredEvent,
  StoredEventType,
} from '@countersign/shared';
import { and, asc, count, desc, eq, gt, inArray, lt, lte, max, or, type Placeholder, type SQL, sql } from 'drizzle-orm';
import type { StampedEvent } from '../core/model/events.ts';
import type { Submission } from '../core/model/run.ts';
import { SHARED_STREAMS, type SharedEvent, type StampedSharedEvent } from '../core/model/streams.ts';
import type { Database } from './database.ts';
import { events } from './tables/log.ts';
import { PAYLOAD_VERSION, upgradePayload } from './upgrades.ts';

export interface EventQuery extends EventFilter {
  types?: StoredEvent['type'][];
  afterSeq?: number;
  beforeSeq?: number;
  limit: number;
  newestFirst?: boolean;
}

type Row = typeof events.$inferSelect;

/** An event, and the log that it belongs to. */
export type LogEntry = StampedSharedEvent | { stream: 'run'; key: string; at: string; event: StampedEvent };

const PUBLIC_TYPES = new Set<string>(StoredEventType.options);

const eventIn = ({ type, version, payload, at }: Row): StampedEvent =>
  ({ type, at, ...upgradePayload(type, version, JSON.parse(payload)) }) as StampedEvent;

const published = (event: object, { stream, key, at, seq }: Pick<Row, 'stream' | 'key' | 'at' | 'seq'>): StoredEvent =>
  ({ ...event, at, runId: stream === 'run' ? key : null, seq }) as StoredEvent;

const ofOneRun = (runId: string | Placeholder): SQL | undefined => and(eq(events.stream, 'run'), eq(events.key, runId));

const submissionsUpTo = (seq: number): SQL | undefined => and(eq(events.type, 'run_submitted'), lte(events.seq, seq));

const fieldOf = (name: string): SQL<string | null> => sql`${events.payload} ->> ${name}`;

const matching = ({ type, ...fields }: EventPattern): SQL | undefined =>
  and(eq(events.type, type), ...Object.entries(fields).map(([name, value]) => eq(fieldOf(name), value)));

/** An adjudication names its agent where other events name a person. */
const actor = sql<
  string | null
>`case ${events.type} when 'adjudication' then 'adjudicator:' || (${fieldOf('agent')}) else ${fieldOf('by')} end`;

export class EventLog {
  private readonly insert;
  private readonly byRun;
  private readonly publicByRun;

  constructor(private readonly database: Database) {
    const { placeholder } = sql;
    this.insert = database
      .insert(events)
      .values({
        stream: placeholder('stream'),
        key: placeholder('key'),
        type: placeholder('type'),
        public: placeholder('public'),
        version: PAYLOAD_VERSION,
        at: placeholder('at'),
        payload: placeholder('payload'),
      })
      .prepare();
    const inOrder = (condition: SQL | undefined) =>
      database.select().from(events).where(condition).orderBy(asc(events.seq)).prepare();
    this.byRun = inOrder(ofOneRun(placeholder('runId')));
    this.publicByRun = inOrder(and(ofOneRun(placeholder('runId')), eq(events.public, true)));
  }

  /** Gives those of the events that clients may see. */
  append(entries: LogEntry[]): StoredEvent[] {
    return entries.flatMap(({ stream, key, at, event }) => {
      const { type, at: _, ...payload } = { ...event, at };
      const isPublic = PUBLIC_TYPES.has(type);
      const row = { stream, key, type, at, public: isPublic, payload: JSON.stringify(payload) };
      const seq = Number(this.insert.run(row).lastInsertRowid);
      return isPublic ? published(event, { ...row, seq }) : [];
    });
  }

  ofRun(runId: string): StampedEvent[] {
    return this.byRun.all({ runId }).map(eventIn);
  }

  publicOfRun(runId: string): StampedEvent[] {
    return this.publicByRun.all({ runId }).map(eventIn);
  }

  /** The `seq` at which each of the run's steps was opened. */
  stepSeqsOf(runId: string): number[] {
    const isWanted = and(ofOneRun(runId), eq(events.type, 'step_opened'));
    const rows = this.database.select({ seq: events.seq }).from(events).where(isWanted).orderBy(asc(events.seq)).all();
    return rows.map(({ seq }) => seq);
  }

  /** The settings that the run was submitted with, and those of each reconfigure. */
  settingsOf(runId: string): RunSettings[] {
    const isWanted = and(ofOneRun(runId), inArray(events.type, ['run_submitted', 'run_reconfigured']));
    return this.database
      .select()
      .from(events)
      .where(isWanted)
      .all()
      .map(eventIn)
      .flatMap((event) => {
        if (event.type === 'run_submitted') return event.submission.settings;
        return event.type === 'run_reconfigured' ? event.configuration.settings : [];
      });
  }

  /** Without replaying the run. */
  submissionOf(runId: string): Submission | undefined {
    const isWanted = and(ofOneRun(runId), eq(events.type, 'run_submitted'));
    const event = this.database.select().from(events).where(isWanted).limit(1).all().map(eventIn)[0];
    return event?.type === 'run_submitted' ? event.submission : undefined;
  }

  /** Every event that belongs to no run, in order. */
  shared(): SharedEvent[] {
    const rows = this.database
      .select()
      .from(events)
      .where(inArray(events.stream, SHARED_STREAMS))
      .orderBy(asc(events.seq))
      .all();
    return rows.map((row) => ({ stream: row.stream, key: row.key, event: eventIn(row) }) as unknown as SharedEvent);
  }

  /** The runs that were submitted up to `seq`, newest first. */
  runsUpTo(seq: number, limit: number): { runId: string; seq: number }[] {
    return this.database
      .select({ runId: events.key, seq: events.seq })
      .from(events)
      .where(submissionsUpTo(seq))
      .orderBy(desc(events.seq))
      .limit(limit)
      .all();
  }

  countRunsUpTo(seq: number): number {
    return this.database.select({ runs: count() }).from(events).where(submissionsUpTo(seq)).get()?.runs ?? 0;
  }

  publicEvents({ runId, types, kind, by, afterSeq, beforeSeq, limit, newestFirst }: EventQuery): StoredEvent[] {
    const conditions = and(
      eq(events.public, true),
      runId === undefined ? undefined : ofOneRun(runId),
      types && inArray(events.type, types),
      kind && or(...kind.flatMap((each) => EVENT_KINDS[each]).map(matching)),
      by === undefined ? undefined : eq(actor, by),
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
    return rows.map((row) => published(eventIn(row), row));
  }

  /** Everyone by whom there is an event of these types. */
  actorsOf(types: StoredEvent['type'][]): string[] {
    const rows = this.database.selectDistinct({ actor }).from(events).where(inArray(events.type, types)).all();
    return rows.flatMap((row) => row.actor ?? []);
  }

  /** The `seq` after which the events are from this time on. No index holds times, so the log is halved. */
  seqBefore(time: string): number {
    let [before, after] = [0, this.latestSeq() + 1];
    while (after - before > 1) {
      const middle = Math.floor((before + after) / 2);
      const row = this.database.select({ at: events.at }).from(events).where(lte(events.seq, middle));
      if ((row.orderBy(desc(events.seq)).limit(1).get()?.at ?? '') < time) before = middle;
      else after = middle;
    }
    return before;
  }

  /** Null while the log is empty. */
  latestTime(): string | null {
    return this.database.select({ at: events.at }).from(events).orderBy(desc(events.seq)).limit(1).get()?.at ?? null;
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

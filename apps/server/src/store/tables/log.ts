import { index, integer, sqliteTable, text } from 'drizzle-orm/sqlite-core';
import type { SharedStream } from '../../core/model/streams.ts';

/** The source of truth. The events with one `stream` and `key` are the log of one run, one agent, and so on. */
export const events = sqliteTable(
  'events',
  {
    seq: integer('seq').primaryKey({ autoIncrement: true }),
    stream: text('stream').$type<'run' | SharedStream>().notNull(),
    key: text('key').notNull(),
    type: text('type').notNull(),
    public: integer('public', { mode: 'boolean' }).notNull(),
    /** Of the payload's form; see `store/upgrades.ts`. */
    version: integer('version').notNull(),
    at: text('at').notNull(),
    payload: text('payload').notNull(),
  },
  (table) => [
    index('events_by_stream').on(table.stream, table.key, table.seq),
    index('events_by_type').on(table.type, table.seq),
  ],
);

/** The answer to each request that had a `requestId`. */
export const receipts = sqliteTable('receipts', {
  key: text('key').primaryKey(),
  /** Of the request. Null in a receipt of 0.1.0, which then matches any request. */
  digest: text('digest'),
  answer: text('answer', { mode: 'json' }).notNull(),
});

/** The version that each derived view is built at. */
export const viewVersions = sqliteTable('view_versions', {
  name: text('name').primaryKey(),
  version: integer('version').notNull(),
  /** During a rebuild: the runs submitted up to this `seq` are still to be read. */
  backlog: integer('backlog').notNull().default(0),
});

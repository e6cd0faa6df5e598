import { index, integer, sqliteTable, text } from 'drizzle-orm/sqlite-core';

/** Notifications that have yet to arrive, one row for each target. */
export const outbox = sqliteTable(
  'outbox',
  {
    id: integer('id').primaryKey({ autoIncrement: true }),
    /** A digest, because a target's address is often its secret. */
    target: text('target').notNull(),
    message: text('message').notNull(),
    attempts: integer('attempts').notNull().default(0),
    dueAt: integer('due_at').notNull(),
  },
  (table) => [index('outbox_by_target').on(table.target, table.dueAt)],
);

/** One row: the last event that the outbox has been filled from. */
export const outboxCursor = sqliteTable('outbox_cursor', {
  id: integer('id').primaryKey(),
  seq: integer('seq').notNull(),
});

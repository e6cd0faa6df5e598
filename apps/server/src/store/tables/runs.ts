import { index, integer, primaryKey, real, sqliteTable, text } from 'drizzle-orm/sqlite-core';

/** The source of truth. Every other table here can be rebuilt from it, receipts aside. */
export const events = sqliteTable(
  'events',
  {
    seq: integer('seq').primaryKey({ autoIncrement: true }),
    /** Null for an event of the whole machine. */
    runId: text('run_id'),
    type: text('type').notNull(),
    public: integer('public', { mode: 'boolean' }).notNull(),
    /** Of the payload's form; see `upgradePayload`. */
    version: integer('version').notNull(),
    at: text('at').notNull(),
    payload: text('payload').notNull(),
  },
  (table) => [index('events_by_run').on(table.runId, table.seq), index('events_by_type').on(table.type, table.seq)],
);

export const runs = sqliteTable(
  'runs',
  {
    /** The order of submission. */
    number: integer('number').primaryKey({ autoIncrement: true }),
    id: text('id').notNull().unique(),
    repo: text('repo').notNull(),
    state: text('state').notNull(),
    archived: integer('archived', { mode: 'boolean' }).notNull(),
    /** The run can move without an operator, so it is loaded at start. */
    active: integer('active', { mode: 'boolean' }).notNull(),
    summary: text('summary').notNull(),
  },
  (table) => [
    index('runs_by_state').on(table.archived, table.state, table.number),
    index('runs_by_age').on(table.archived, table.number),
    index('runs_active').on(table.active),
  ],
);

/** The cost ledger: one row for each agent call that has ended. */
export const calls = sqliteTable(
  'calls',
  {
    runId: text('run_id').notNull(),
    stepId: text('step_id').notNull(),
    endedAt: text('ended_at').notNull(),
    role: text('role').notNull(),
    agent: text('agent').notNull(),
    model: text('model'),
    exit: text('exit').notNull(),
    inputTokens: integer('input_tokens').notNull(),
    outputTokens: integer('output_tokens').notNull(),
    costUsd: real('cost_usd'),
  },
  (table) => [primaryKey({ columns: [table.runId, table.stepId] }), index('calls_by_time').on(table.endedAt)],
);

/** The latest event of each agent's health and of the intake switch. */
export const machineState = sqliteTable('machine_state', {
  key: text('key').primaryKey(),
  event: text('event').notNull(),
});

export const receipts = sqliteTable('receipts', {
  key: text('key').primaryKey(),
  runId: text('run_id').notNull(),
});

/** The version that each derived table was last built at. */
export const viewVersions = sqliteTable('view_versions', {
  name: text('name').primaryKey(),
  version: integer('version').notNull(),
});

import { index, integer, primaryKey, real, sqliteTable, text } from 'drizzle-orm/sqlite-core';

// Tables that are derived from the log. See `store/derived`.

export const runs = sqliteTable(
  'runs',
  {
    /** The `seq` of the run's submission. */
    number: integer('number').primaryKey({ autoIncrement: true }),
    id: text('id').notNull().unique(),
    repo: text('repo').notNull(),
    state: text('state').notNull(),
    archived: integer('archived', { mode: 'boolean' }).notNull(),
    /** The run can move without an operator, so it is loaded at start. */
    active: integer('active', { mode: 'boolean' }).notNull(),
    summary: text('summary').notNull(),
    batch: text('batch'),
    /** What a batch knows its task by; see `TaskIdentity`. */
    taskKey: text('task_key'),
    taskContent: text('task_content'),
  },
  (table) => [
    index('runs_by_state').on(table.archived, table.state, table.number),
    index('runs_by_age').on(table.archived, table.number),
    index('runs_active').on(table.active),
    index('runs_by_batch').on(table.batch, table.number),
  ],
);

/** One row for each run that another comes directly after. */
export const dependencies = sqliteTable(
  'dependencies',
  { afterId: text('after_id').notNull(), runId: text('run_id').notNull() },
  (table) => [primaryKey({ columns: [table.afterId, table.runId] })],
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
    assumedUsd: real('assumed_usd').notNull().default(0),
  },
  (table) => [primaryKey({ columns: [table.runId, table.stepId] }), index('calls_by_time').on(table.endedAt)],
);

import { sql } from 'drizzle-orm';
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
    index('runs_by_task_key').on(table.batch, table.taskKey).where(sql`task_key IS NOT NULL`),
    index('runs_by_task_content').on(table.batch, table.taskContent).where(sql`task_content IS NOT NULL`),
  ],
);

/** What the dashboard's list is filtered and ordered by. Its rows are short, so that a search through them is quick. */
export const listedRuns = sqliteTable(
  'listed_runs',
  {
    runId: text('run_id').primaryKey(),
    repo: text('repo').notNull(),
    batch: text('batch'),
    archived: integer('archived', { mode: 'boolean' }).notNull(),
    /** See `placeInList`. */
    place: text('place').notNull(),
    state: text('state').notNull(),
    /** Both are in lower case. See `searchedText`. */
    words: text('words').notNull(),
    detail: text('detail').notNull(),
  },
  (table) => [index('listed_runs_in_order').on(table.archived, table.place)],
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
    lacksCost: integer('lacks_cost', { mode: 'boolean' }).notNull().default(false),
  },
  (table) => [primaryKey({ columns: [table.runId, table.stepId] }), index('calls_by_time').on(table.endedAt)],
);

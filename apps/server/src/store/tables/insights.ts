import { primaryKey, sqliteTable, text } from 'drizzle-orm/sqlite-core';

/** What each run added to the daily sums when it last came to rest, so that it can be taken back. */
export const runTallies = sqliteTable('run_tallies', {
  runId: text('run_id').primaryKey(),
  tally: text('sheets').notNull(),
});

/** The sum of the runs' tallies, for each repository and, under the empty name, for all. */
export const dailyTallies = sqliteTable(
  'daily_tallies',
  { repo: text('repo').notNull(), day: text('day').notNull(), sums: text('sheet').notNull() },
  (table) => [primaryKey({ columns: [table.repo, table.day] })],
);

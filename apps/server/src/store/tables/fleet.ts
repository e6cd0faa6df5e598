import { integer, primaryKey, sqliteTable, text } from 'drizzle-orm/sqlite-core';
import type { Work } from '../../core/model/jobs.ts';

type SyncWork = Extract<Work, { kind: 'sync' }>;

/** Every worker that has checked in and has not been forgotten, as of its latest check-in. */
export const fleetWorkers = sqliteTable('fleet_workers', {
  name: text('name').primaryKey(),
  homeId: text('home_id').notNull(),
  /** New at each start of the worker. */
  instance: text('instance').notNull(),
  version: text('version').notNull(),
  host: text('host').notNull(),
  slots: integer('slots').notNull(),
  agents: text('agents', { mode: 'json' }).$type<string[]>().notNull(),
  leaving: integer('leaving', { mode: 'boolean' }).notNull(),
  draining: integer('draining', { mode: 'boolean' }).notNull(),
  lastSeenAt: text('last_seen_at').notNull(),
});

/** Which worker has the worktree of each run. */
export const fleetRunLocations = sqliteTable('fleet_run_locations', {
  runId: text('run_id').primaryKey(),
  /** New each time the run moves, so that a worker can tell that a worktree which it still has is out of date. */
  id: text('id').notNull(),
  worker: text('worker').notNull(),
  /** The worker lost a step of this run, and is now the last choice for it. */
  lostStep: integer('lost_step', { mode: 'boolean' }).notNull(),
  hasUncommittedWork: integer('has_uncommitted_work', { mode: 'boolean' }).notNull(),
  /** A merge that stopped at a conflict. If the run moves, its next worker begins it again. */
  merging: text('merging', { mode: 'json' }).$type<SyncWork>(),
});

/**
 * The live steps that a worker has collected, with what the server needs to finish each after a restart. The job
 * itself holds secrets, and is never stored.
 */
export const fleetSteps = sqliteTable(
  'fleet_steps',
  {
    runId: text('run_id').notNull(),
    stepId: text('step_id').notNull(),
    ticketId: text('ticket_id').notNull(),
    worker: text('worker').notNull(),
    instance: text('instance').notNull(),
    locationId: text('location_id').notNull(),
    repo: text('repo').notNull(),
    branch: text('branch').notNull(),
    base: text('base').notNull(),
    /** The patterns of the setting `copy`. */
    copy: text('copy', { mode: 'json' }).$type<string[]>().notNull(),
    /** The commits that the worker may download. */
    commits: text('commits', { mode: 'json' }).$type<string[]>().notNull(),
    /** The tip of the run's branch when the step was collected. */
    tip: text('tip'),
    /** The run's head before the step, if the step commits. */
    headBefore: text('head_before'),
    isAgentCall: integer('is_agent_call', { mode: 'boolean' }).notNull(),
    /** The step's work, if that is to merge another commit into the branch. */
    sync: text('sync', { mode: 'json' }).$type<SyncWork>(),
    /** How many notices the server put in the transcript before the worker's first entry. */
    noticeCount: integer('notice_count').notNull(),
  },
  (table) => [primaryKey({ columns: [table.runId, table.stepId] })],
);

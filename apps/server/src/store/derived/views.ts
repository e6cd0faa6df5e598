import { setImmediate as yieldToRequests } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { eq } from 'drizzle-orm';
import type { SQLiteTable } from 'drizzle-orm/sqlite-core';
import type { Logger } from 'pino';
import { replay } from '../../core/evolve/evolve.ts';
import type { StampedEvent } from '../../core/model/events.ts';
import type { RunRecord } from '../../core/model/run.ts';
import type { Database } from '../database.ts';
import type { EventLog } from '../event-log.ts';
import { viewVersions } from '../tables/log.ts';
import type { WriteQueue } from '../write-queue.ts';

/** Tables that hold nothing but what follows from the log. */
export interface DerivedView {
  name: string;
  /** Raise it when the rows change form or meaning. The tables are then emptied, and filled again from the log. */
  version: number;
  tables: SQLiteTable[];
  /** The server is of use without it, so its rebuild holds up neither the start nor any request. */
  inBackground: boolean;
  /** `events` are the run's latest, or in a rebuild all of them. Given the same again, it changes nothing. */
  update(run: RunRecord, events: StampedEvent[]): void;
}

/** How many runs one transaction of a rebuild reads. In the background it is few, as requests wait for it. */
const BATCH = { atStart: 500, inBackground: 10 };

/** Keeps every derived table up to date, and rebuilds those of another version. A rebuild survives a restart. */
export class DerivedViews {
  constructor(
    private readonly database: Database,
    private readonly log: EventLog,
    readonly all: DerivedView[],
    private readonly writes: WriteQueue,
    private readonly logger: Logger,
  ) {
    for (const view of all) if (this.progressOf(view)?.version !== view.version) this.empty(view);
    const needed = all.filter(({ inBackground }) => !inBackground);
    while (this.rebuildBatch(needed, BATCH.atStart));
  }

  update(run: RunRecord, events: StampedEvent[]): void {
    for (const view of this.all) view.update(run, events);
  }

  async rebuildInBackground(signal: AbortSignal): Promise<void> {
    const next = (): boolean => !signal.aborted && this.rebuildBatch(this.all, BATCH.inBackground);
    try {
      while (await this.writes.write(next)) await yieldToRequests();
    } catch (error) {
      this.logger.error({ err: error }, 'A view could not be rebuilt; the next start goes on from here');
    }
  }

  /** How many runs the view's rebuild has yet to read. */
  runsLeft(view: DerivedView): number {
    return this.log.countRunsUpTo(this.backlogOf(view));
  }

  private progressOf({ name }: DerivedView): typeof viewVersions.$inferSelect | undefined {
    return this.database.select().from(viewVersions).where(eq(viewVersions.name, name)).get();
  }

  private backlogOf(view: DerivedView): number {
    return this.progressOf(view)?.backlog ?? 0;
  }

  private saveProgress({ name, version }: DerivedView, backlog: number): void {
    const row = { name, version, backlog };
    this.database.insert(viewVersions).values(row).onConflictDoUpdate({ target: viewVersions.name, set: row }).run();
  }

  private empty(view: DerivedView): void {
    this.database.transaction(() => {
      for (const table of view.tables) this.database.delete(table).run();
      this.saveProgress(view, this.log.latestSeq());
    });
  }

  /** Reads the newest runs that any of the views lacks. False if there were none. */
  private rebuildBatch(views: DerivedView[], size: number): boolean {
    const unfinished = views.filter((view) => this.backlogOf(view) > 0);
    if (unfinished.length === 0) return false;
    const batch = this.log.runsUpTo(Math.max(...unfinished.map((view) => this.backlogOf(view))), size);
    const left = (batch.at(-1)?.seq ?? 1) - 1;
    this.database.transaction(() => {
      for (const { runId } of batch) this.rebuildRun(runId, unfinished);
      for (const view of unfinished) this.saveProgress(view, Math.min(left, this.backlogOf(view)));
    });
    return true;
  }

  /** One damaged run must not keep every other from being listed. Trouble with the database itself is thrown. */
  private rebuildRun(runId: string, views: DerivedView[]): void {
    try {
      const events = this.log.ofRun(runId);
      const run = replay(events);
      this.database.$client.transaction(() => {
        for (const view of views) view.update(run, events);
      })();
    } catch (error) {
      if (error instanceof Sqlite.SqliteError) throw error;
      this.logger.error({ err: error, runId }, 'A run could not be loaded, and is left out of lists and insights');
    }
  }
}

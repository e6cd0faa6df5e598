import { asc, eq, notInArray, sql } from 'drizzle-orm';
import type { Database } from './database.ts';
import { outbox, outboxCursor } from './tables/delivery.ts';

export type OutboxEntry = typeof outbox.$inferSelect;

export class Outbox {
  constructor(private readonly database: Database) {}

  /** Undefined until the first `fill`. */
  cursor(): number | undefined {
    return this.database.select().from(outboxCursor).get()?.seq;
  }

  /** The entries and the cursor are stored together, so a crash neither loses a notification nor makes it twice. */
  fill(seq: number, entries: Pick<OutboxEntry, 'target' | 'message' | 'dueAt'>[]): void {
    this.database.transaction((tx) => {
      for (const entry of entries) tx.insert(outbox).values(entry).run();
      tx.insert(outboxCursor)
        .values({ id: 1, seq })
        .onConflictDoUpdate({ target: outboxCursor.id, set: { seq } })
        .run();
    });
  }

  /** The entry for this target that is due soonest. */
  next(target: string): OutboxEntry | undefined {
    return this.database
      .select()
      .from(outbox)
      .where(eq(outbox.target, target))
      .orderBy(asc(outbox.dueAt), asc(outbox.id))
      .limit(1)
      .get();
  }

  postpone({ id, attempts }: OutboxEntry, dueAt: number): void {
    this.database
      .update(outbox)
      .set({ attempts: attempts + 1, dueAt })
      .where(eq(outbox.id, id))
      .run();
  }

  moveAll(byMs: number): void {
    this.database
      .update(outbox)
      .set({ dueAt: sql`${outbox.dueAt} + ${byMs}` })
      .run();
  }

  remove({ id }: OutboxEntry): void {
    this.database.delete(outbox).where(eq(outbox.id, id)).run();
  }

  /** Gives the number of entries dropped. */
  keepOnly(targets: string[]): number {
    return this.database.delete(outbox).where(notInArray(outbox.target, targets)).run().changes;
  }
}

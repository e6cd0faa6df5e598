import { asc, eq, notInArray } from 'drizzle-orm';
import type { Database } from './database.ts';
import { outbox, outboxCursor } from './tables/delivery.ts';

export type Letter = typeof outbox.$inferSelect;

export class Outbox {
  constructor(private readonly database: Database) {}

  /** Undefined until the first `fill`. */
  cursor(): number | undefined {
    return this.database.select().from(outboxCursor).get()?.seq;
  }

  /** The letters and the cursor move together, so a crash neither loses a letter nor makes it twice. */
  fill(seq: number, letters: Pick<Letter, 'target' | 'message' | 'dueAt'>[]): void {
    this.database.transaction((tx) => {
      for (const letter of letters) tx.insert(outbox).values(letter).run();
      tx.insert(outboxCursor)
        .values({ id: 1, seq })
        .onConflictDoUpdate({ target: outboxCursor.id, set: { seq } })
        .run();
    });
  }

  /** The letter for this target that is due soonest. */
  next(target: string): Letter | undefined {
    return this.database
      .select()
      .from(outbox)
      .where(eq(outbox.target, target))
      .orderBy(asc(outbox.dueAt), asc(outbox.id))
      .limit(1)
      .get();
  }

  postpone({ id, attempts }: Letter, dueAt: number): void {
    this.database
      .update(outbox)
      .set({ attempts: attempts + 1, dueAt })
      .where(eq(outbox.id, id))
      .run();
  }

  remove({ id }: Letter): void {
    this.database.delete(outbox).where(eq(outbox.id, id)).run();
  }

  /** Gives the number of letters dropped. */
  keepOnly(targets: string[]): number {
    return this.database.delete(outbox).where(notInArray(outbox.target, targets)).run().changes;
  }
}

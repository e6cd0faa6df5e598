import { eq } from 'drizzle-orm';
import type { Database } from './database.ts';
import { takenIssues } from './tables/delivery.ts';

export class TakenIssues {
  constructor(private readonly database: Database) {}

  has(key: string): boolean {
    return this.database.select().from(takenIssues).where(eq(takenIssues.key, key)).get() !== undefined;
  }

  add(key: string, runId: string): void {
    this.database.insert(takenIssues).values({ key, runId }).onConflictDoNothing().run();
  }
}

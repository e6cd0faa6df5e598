import { and, asc, between, desc, eq, gt, lte, sql } from 'drizzle-orm';
import type { Database } from './database.ts';
import { sessions, tokenChanges, tokens } from './tables/access.ts';

export type TokenRow = typeof tokens.$inferSelect;
export type TokenChange = typeof tokenChanges.$inferSelect;
type Stamp = Pick<TokenChange, 'seq' | 'by' | 'at'>;

/** Named tokens, the record of their changes, and the browser sessions made from them. It sees only hashes. */
export class TokenStore {
  /** These two are prepared statements, because every request needs them. */
  readonly withHash: (hash: string) => TokenRow | undefined;
  readonly tokenHashOfSession: (hash: string, now: string) => string | undefined;

  constructor(private readonly database: Database) {
    const [hash, now] = [sql.placeholder('hash'), sql.placeholder('now')];
    const token = database.select().from(tokens).where(eq(tokens.hash, hash)).prepare();
    const isLive = and(eq(sessions.hash, hash), gt(sessions.expiresAt, now));
    const session = database.select().from(sessions).where(isLive).prepare();
    this.withHash = (hash) => token.get({ hash });
    this.tokenHashOfSession = (hash, now) => session.get({ hash, now })?.tokenHash;
  }

  all(): TokenRow[] {
    return this.database.select().from(tokens).orderBy(asc(tokens.createdAt), asc(tokens.name)).all();
  }

  /** False if the name is taken. */
  add({ name, role, hash }: Pick<TokenRow, 'name' | 'role' | 'hash'>, stamp: Stamp): boolean {
    return this.database.transaction((transaction) => {
      const row = { name, role, hash, createdBy: stamp.by, createdAt: stamp.at };
      if (transaction.insert(tokens).values(row).onConflictDoNothing().run().changes === 0) return false;
      transaction
        .insert(tokenChanges)
        .values({ action: 'create_token', name, role, ...stamp })
        .run();
      return true;
    });
  }

  remove(name: string, stamp: Stamp): TokenRow | undefined {
    return this.database.transaction((transaction) => {
      const row = transaction.delete(tokens).where(eq(tokens.name, name)).returning().get();
      if (!row) return undefined;
      transaction.delete(sessions).where(eq(sessions.tokenHash, row.hash)).run();
      transaction
        .insert(tokenChanges)
        .values({ action: 'revoke_token', name, role: row.role, ...stamp })
        .run();
      return row;
    });
  }

  /** Newest first; both ends count. */
  changesBetween(fromSeq: number, toSeq: number): TokenChange[] {
    const inRange = between(tokenChanges.seq, fromSeq, toSeq);
    return this.database.select().from(tokenChanges).where(inRange).orderBy(desc(tokenChanges.id)).all();
  }

  addSession(session: typeof sessions.$inferInsert, now: string): void {
    this.database.transaction((transaction) => {
      transaction.delete(sessions).where(lte(sessions.expiresAt, now)).run();
      transaction.insert(sessions).values(session).run();
    });
  }

  removeSession(hash: string): void {
    this.database.delete(sessions).where(eq(sessions.hash, hash)).run();
  }
}

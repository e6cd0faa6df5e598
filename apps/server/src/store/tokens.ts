import { and, asc, between, desc, eq, gt, lte, sql } from 'drizzle-orm';
import type { Home } from '../home.ts';
import type { Database } from './database.ts';
import { sessions, tokenChanges, tokens } from './tables/access.ts';
import { readValidHashes, writeValidHashes } from './valid-hashes.ts';

export type TokenRow = typeof tokens.$inferSelect;
export type TokenChange = typeof tokenChanges.$inferSelect;
export type Stamp = Pick<TokenChange, 'seq' | 'by' | 'at'>;

/** Named tokens, the record of their changes, and the browser sessions made from them. It sees only hashes. */
export class TokenStore {
  /** These two are prepared statements, because every request needs them. */
  readonly withHash: (hash: string) => TokenRow | undefined;
  readonly tokenHashOfSession: (hash: string, now: string) => string | undefined;

  constructor(
    private readonly database: Database,
    private readonly home: Home,
  ) {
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
  add(token: Pick<TokenRow, 'name' | 'role' | 'hash' | 'repos'>, stamp: Stamp): boolean {
    return this.change(() => {
      const row = { ...token, listed: true, createdBy: stamp.by, createdAt: stamp.at };
      if (this.database.insert(tokens).values(row).onConflictDoNothing().run().changes === 0) return false;
      this.recordChange('create_token', token, stamp);
      return true;
    });
  }

  remove(name: string, stamp: Stamp): TokenRow | undefined {
    return this.change(() => this.removeRow(name, stamp));
  }

  setRepos(name: string, repos: string[]): void {
    this.database.update(tokens).set({ repos }).where(eq(tokens.name, name)).run();
  }

  /**
   * Removes the tokens and sessions that the home does not list, as a restored backup may hold revoked ones. A home
   * without a list vouches for nothing but the tokens of a release that kept none. Gives the names of those removed.
   */
  removeUnlisted(stamp: Stamp): string[] {
    const valid = readValidHashes(this.home);
    // As a rule there is nothing to write, so the server starts even while the database takes no writes.
    const hashes = this.hashes();
    const isListed = valid && hashes.every((hash) => valid.has(hash)) && this.all().every(({ listed }) => listed);
    if (isListed && valid.size === hashes.length) return [];
    return this.change(() => {
      const unlisted = this.all().filter(({ hash, listed }) => (valid ? !valid.has(hash) : listed));
      for (const { name } of unlisted) this.removeRow(name, stamp);
      this.database.update(tokens).set({ listed: true }).run();
      for (const { hash } of this.database.select().from(sessions).all())
        if (!valid?.has(hash)) this.database.delete(sessions).where(eq(sessions.hash, hash)).run();
      return unlisted.map(({ name }) => name);
    });
  }

  /** Newest first; both ends count. */
  changesBetween(fromSeq: number, toSeq: number): TokenChange[] {
    const inRange = between(tokenChanges.seq, fromSeq, toSeq);
    return this.database.select().from(tokenChanges).where(inRange).orderBy(desc(tokenChanges.id)).all();
  }

  addSession(session: typeof sessions.$inferInsert, now: string): void {
    this.change(() => {
      this.database.delete(sessions).where(lte(sessions.expiresAt, now)).run();
      this.database.insert(sessions).values(session).run();
    });
  }

  removeSession(hash: string): void {
    this.change(() => this.database.delete(sessions).where(eq(sessions.hash, hash)).run());
  }

  /** The list is written before the commit, so a crash between the two leaves valid only what both agree on. */
  private change<Result>(work: () => Result): Result {
    return this.database.transaction(() => {
      const result = work();
      writeValidHashes(this.home, this.hashes());
      return result;
    });
  }

  private hashes(): string[] {
    return [...this.all(), ...this.database.select().from(sessions).all()].map(({ hash }) => hash);
  }

  private removeRow(name: string, stamp: Stamp): TokenRow | undefined {
    const row = this.database.delete(tokens).where(eq(tokens.name, name)).returning().get();
    if (!row) return undefined;
    this.database.delete(sessions).where(eq(sessions.tokenHash, row.hash)).run();
    this.recordChange('revoke_token', row, stamp);
    return row;
  }

  private recordChange(
    action: TokenChange['action'],
    { name, role }: Pick<TokenRow, 'name' | 'role'>,
    stamp: Stamp,
  ): void {
    this.database
      .insert(tokenChanges)
      .values({ action, name, role, ...stamp })
      .run();
  }
}

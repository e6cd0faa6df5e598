import { chmodSync, existsSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { type BetterSQLite3Database, drizzle } from 'drizzle-orm/better-sqlite3';
import { migrate } from 'drizzle-orm/better-sqlite3/migrator';
import { readMigrationFiles } from 'drizzle-orm/migrator';
import { Refusal } from '../core/model/refusal.ts';
import type { Home } from '../home.ts';
import { installation } from '../installation.ts';
import { backUpDatabase } from './backup.ts';
import { refusalToWrite, whyUnwritable } from './unwritable.ts';
import { writeValidHashes } from './valid-hashes.ts';

const STICKY = 0o1000;
/** SQLite waits for a lock by blocking the thread. Any longer wait is the `WriteQueue`'s. */
const BUSY_TIMEOUT_MS = 20;

export type Database = BetterSQLite3Database & { $client: Sqlite.Database };

/** `close` also gives up the home for another server. */
export type OpenDatabase = Database & { close(): void };

/** Takes the home for this process alone, and brings its database up to date. */
export function openDatabase(home: Home, migrationsFolder: string = installation.migrations): OpenDatabase {
  makeHome(home);
  const lock = lockHome(home);
  let client: Sqlite.Database | undefined;
  const close = (): void => {
    client?.close();
    lock.close();
  };
  try {
    prepareUpgrade(home, migrationsFolder);
    client = new Sqlite(home.database);
    client.pragma('journal_mode = WAL');
    client.pragma('synchronous = FULL');
    const database = drizzle(client);
    migrate(database, { migrationsFolder });
    client.pragma(`busy_timeout = ${BUSY_TIMEOUT_MS}`);
    return Object.assign(database, { close });
  } catch (error) {
    close();
    const unwritable = whyUnwritable(error);
    if (unwritable) throw refusalToWrite(unwritable);
    if (!hasCode(error, 'SQLITE_NOTADB', 'SQLITE_CORRUPT')) throw error;
    throw new Refusal('invalid', `${home.database} is damaged (${error.message}). Restore it from a backup.`);
  }
}

function hasCode(error: unknown, ...codes: string[]): error is Error {
  return error instanceof Sqlite.SqliteError && codes.includes(error.code);
}

/** It stays once a server of any release has used the home. */
const lockFileOf = (home: Home): string => join(home.root, 'server.lock');

function makeHome(home: Home): void {
  try {
    mkdirSync(home.root, { recursive: true, mode: 0o700 });
    // Closing a folder such as /tmp to everyone else would break the machine.
    if (statSync(home.root).mode & STICKY) throw new Error('it is shared with other users');
    chmodSync(home.root, 0o700);
    // A home without the list is taken for one of 0.1.0, all of whose tokens count. In a new one, a backup's do not.
    if (![lockFileOf(home), home.validHashes].some(existsSync)) writeValidHashes(home, []);
  } catch (error) {
    const cause = error instanceof Error ? error.message : error;
    throw new Refusal('invalid', `Cannot use ${home.root} (${cause}). Set COUNTERSIGN_HOME to a folder that you own.`);
  }
}

/** The first connection loads SQLite, which an install script builds. From version 12, npm skips those unless told. */
function openFirstConnection(file: string, options: Sqlite.Options): Sqlite.Database {
  try {
    return new Sqlite(file, options);
  } catch (error) {
    if (!(error instanceof Error && error.message.includes('Could not locate the bindings file'))) throw error;
    throw new Refusal(
      'invalid',
      'SQLite was not built, as its install script did not run. Install Countersign again with --allow-scripts=better-sqlite3, or run "npm ci" in its checkout.',
    );
  }
}

/**
 * SQLite's file lock is the kernel's, so it ends with the process, however that dies.
 * It is taken on a file of its own, which leaves the database open to backups.
 */
function lockHome(home: Home): Sqlite.Database {
  // The short wait lets a server that was just killed finish dying.
  const lock = openFirstConnection(lockFileOf(home), { timeout: 300 });
  try {
    lock.pragma('journal_mode = MEMORY');
    lock.exec('BEGIN EXCLUSIVE');
    return lock;
  } catch (error) {
    lock.close();
    if (!hasCode(error, 'SQLITE_BUSY')) throw error;
    throw new Refusal(
      'conflict',
      `Another server is already using ${home.root}. End it with \`countersign shutdown\`, or set COUNTERSIGN_HOME to another folder.`,
    );
  }
}

/** Refuses a database that knows more than we do, and backs up one that is about to change. */
function prepareUpgrade(home: Home, migrationsFolder: string): void {
  const applied = appliedMigrations(home.database);
  const known = readMigrationFiles({ migrationsFolder }).map(({ folderMillis }) => folderMillis);
  if (applied.some((migration) => !known.includes(migration))) {
    throw new Refusal(
      'conflict',
      `${home.database} was written by a newer version of Countersign, and was left untouched. Upgrade, or restore a backup from ${join(home.root, 'backups')}.`,
    );
  }
  if (applied.length === 0 || applied.length === known.length) return;
  // Otherwise each start that the migration fails for would leave another backup.
  tryWriteLock(home.database, {});
  const time = new Date().toISOString().replaceAll(':', '-');
  backUpDatabase(home, join(home.root, 'backups', `before-upgrade-${time}.db`));
}

/** Takes the write lock and gives it back. Throws if another connection keeps it for longer than `timeout`. */
export function tryWriteLock(file: string, options: Pick<Sqlite.Options, 'timeout'>): void {
  const writer = new Sqlite(file, { ...options, fileMustExist: true });
  try {
    writer.exec('BEGIN IMMEDIATE; ROLLBACK');
  } finally {
    writer.close();
  }
}

/** drizzle names a migration by the time at which it was generated. */
function appliedMigrations(file: string): number[] {
  if (!existsSync(file)) return [];
  const reader = new Sqlite(file, { readonly: true });
  try {
    if (!reader.prepare("SELECT 1 FROM sqlite_master WHERE name = '__drizzle_migrations'").get()) return [];
    return reader.prepare('SELECT created_at FROM __drizzle_migrations').pluck().all().map(Number);
  } finally {
    reader.close();
  }
}

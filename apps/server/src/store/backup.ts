import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import Sqlite from 'better-sqlite3';
import { Refusal } from '../core/model/refusal.ts';
import type { Home } from '../home.ts';

/** Writes one consistent copy of the database to a new file. It only reads, so a server may be at work meanwhile. */
export function backUpDatabase(home: Home, file: string): void {
  if (!existsSync(home.database)) {
    throw new Refusal('not_found', `There is no database in ${home.root} yet. Check COUNTERSIGN_HOME.`);
  }
  if (existsSync(file)) throw new Refusal('conflict', `${file} already exists. Name a new file for the backup.`);
  const draft = `${file}.${process.pid}.partial`;
  const reader = new Sqlite(home.database, { readonly: true });
  try {
    mkdirSync(dirname(file), { recursive: true });
    // SQLite fills an empty file and keeps its mode, so the copy is never readable by others.
    writeFileSync(draft, '', { mode: 0o600 });
    reader.pragma('synchronous = FULL');
    reader.prepare('VACUUM INTO ?').run(draft);
    renameSync(draft, file);
  } catch (error) {
    if (existsSync(draft)) rmSync(draft);
    throw new Refusal('invalid', `Cannot write the backup ${file}: ${error instanceof Error ? error.message : error}`);
  } finally {
    reader.close();
  }
}

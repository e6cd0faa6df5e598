import {
  chmodSync,
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { Home } from '../home.ts';
import { installation } from '../installation.ts';
import { backUpDatabase } from './backup.ts';
import { openDatabase } from './database.ts';

let folder: string;
let home: Home;

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'database-'));
  home = new Home(join(folder, 'home'));
});
afterEach(() => rmSync(folder, { recursive: true }));

/** The migrations of a later version, which has one more. */
function nextVersion(sql = 'CREATE TABLE later (id integer)') {
  const migrations = join(folder, 'migrations');
  cpSync(installation.migrations, migrations, { recursive: true });
  const file = join(migrations, 'meta/_journal.json');
  const journal = JSON.parse(readFileSync(file, 'utf8'));
  journal.entries.push({ tag: 'later', when: journal.entries.at(-1).when + 1, breakpoints: true });
  writeFileSync(file, JSON.stringify(journal));
  writeFileSync(join(migrations, 'later.sql'), sql);
  return migrations;
}

function tablesOf(file: string) {
  const reader = new Sqlite(file, { readonly: true });
  const names = reader.prepare('SELECT name FROM sqlite_master').pluck().all();
  reader.close();
  return names;
}

describe('opening', () => {
  test('makes the home private and every commit durable, also on reopening', () => {
    mkdirSync(home.root, { mode: 0o755 });
    openDatabase(home).close();
    const database = openDatabase(home);
    expect(statSync(home.root).mode & 0o777).toBe(0o700);
    expect(database.$client.pragma('journal_mode', { simple: true })).toBe('wal');
    expect(database.$client.pragma('synchronous', { simple: true })).toBe(2);
    expect(readdirSync(home.root)).not.toContain('backups');
    database.close();
  });

  test('is refused while the home is held, and allowed once it is let go', () => {
    const first = openDatabase(home);
    expect(() => openDatabase(home)).toThrow(/Another server is already using/);
    first.close();
    expect(() => openDatabase(home).close()).not.toThrow();
  });

  test('refuses a shared folder, and leaves its mode alone', () => {
    chmodSync(folder, 0o1777);
    expect(() => openDatabase(new Home(folder))).toThrow(/shared with other users/);
    expect(statSync(folder).mode & 0o7777).toBe(0o1777);
  });

  test('names a home that cannot be a folder, and a file that is no database', () => {
    writeFileSync(join(folder, 'file'), '');
    expect(() => openDatabase(new Home(join(folder, 'file')))).toThrow(/COUNTERSIGN_HOME/);
    mkdirSync(home.root);
    writeFileSync(home.database, 'Dear diary, '.repeat(100));
    expect(() => openDatabase(home)).toThrow(/is damaged/);
  });
});

describe('upgrading', () => {
  test('backs up the database as it was', () => {
    openDatabase(home).close();
    openDatabase(home, nextVersion()).close();
    const backups = readdirSync(join(home.root, 'backups'));
    expect(backups).toHaveLength(1);
    expect(tablesOf(join(home.root, 'backups', backups[0]))).not.toContain('later');
    expect(tablesOf(home.database)).toContain('later');
  });

  test('leaves a database that the old version opens, if a migration fails halfway', () => {
    openDatabase(home).close();
    const broken = nextVersion('CREATE TABLE later (id integer);--> statement-breakpoint\nNONSENSE');
    expect(() => openDatabase(home, broken)).toThrow(/NONSENSE/);
    openDatabase(home).close();
    expect(tablesOf(home.database)).not.toContain('later');
  });

  test("refuses a newer version's database, and changes no byte of it", () => {
    openDatabase(home, nextVersion()).close();
    const before = readFileSync(home.database);
    expect(() => openDatabase(home)).toThrow(/newer version/);
    expect(readFileSync(home.database).equals(before)).toBe(true);
  });
});

describe('a backup', () => {
  test('holds what was committed, not what is under way, and is private', () => {
    const database = openDatabase(home);
    database.$client.exec('CREATE TABLE committed (id); BEGIN; CREATE TABLE under_way (id)');
    const file = join(folder, "it's new", 'copy.db');
    backUpDatabase(home, file);
    database.close();
    expect(tablesOf(file)).toContain('committed');
    expect(tablesOf(file)).not.toContain('under_way');
    expect(statSync(file).mode & 0o777).toBe(0o600);
  });

  test('names what stands in its way, and overwrites nothing', () => {
    expect(() => backUpDatabase(home, join(folder, 'copy.db'))).toThrow(/no database/);
    openDatabase(home).close();
    expect(() => backUpDatabase(home, home.database)).toThrow(/already exists/);
    expect(() => backUpDatabase(home, join(home.database, 'copy.db'))).toThrow(/Cannot write the backup/);
  });
});

// Writes a world's stored data to a format's folder, free of anything that names this machine.
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import Sqlite from 'better-sqlite3';
import type { Repository } from '../support/repository.ts';
import type { World } from '../support/world.ts';
import { filesIn, PLACEHOLDER, recordOf } from './frozen.ts';

const PROJECT = fileURLToPath(new URL('../..', import.meta.url));

function dump(file: string): string {
  const database = new Sqlite(file);
  const objects = database.prepare('SELECT type, name, sql FROM sqlite_master WHERE sql IS NOT NULL').all();
  const statements = (objects as { type: string; name: string; sql: string }[]).flatMap(({ type, name, sql }) => {
    if (name.startsWith('sqlite_')) return [];
    if (type !== 'table') return [sql];
    const columns = database.pragma(`table_info("${name}")`) as { name: string }[];
    const row = columns.map((column) => `quote("${column.name}")`).join(` || ',' || `);
    const rows = database.prepare(`SELECT ${row} FROM "${name}"`).pluck().all();
    return [sql, ...rows.map((values) => `INSERT INTO "${name}" VALUES (${values})`)];
  });
  statements.push(`PRAGMA user_version = ${database.pragma('user_version', { simple: true })}`);
  database.close();
  return `${statements.join(';\n')};\n`;
}

export const writeBundle = (repo: Repository, file: string, gitDir = '.git') =>
  repo.git('--git-dir', gitDir, 'bundle', 'create', '--quiet', file, '--branches');

export class Snapshot {
  readonly files: ReturnType<typeof filesIn>;
  #liveSteps: string[] = [];

  constructor(
    private readonly world: World,
    folder: string,
  ) {
    this.files = filesIn(folder);
    mkdirSync(folder, { recursive: true });
  }

  /** Notes what the API says of each run and which steps are live, and kills the server. */
  async killServer() {
    const { runs } = this.world.admin.trpc;
    const pages = await Promise.all([false, true].map((archived) => runs.list.query({ archived })));
    const views = await Promise.all(pages.flatMap((page) => page.runs).map(({ id }) => runs.get.query({ id })));
    await this.world.server.kill();
    const facts = views.map((view) => {
      const { id, title, mode, state, reason, stage, head, archived, usage, steps, reviews } = view;
      const counts = { usd: usage.usd, calls: steps.length, reviews: reviews.length };
      return { id, title, mode, state, reason, stage, head, archived, ...counts, record: recordOf(view) };
    });
    writeFileSync(this.files.runs, `${JSON.stringify(facts, null, 2)}\n`);
    this.#liveSteps = this.#entriesOf('steps')
      .flatMap((run) => this.#entriesOf(run))
      .filter((step) => !this.#hasResult(step));
  }

  /** Whether a step of the run has ended since the server was killed. */
  hasNewResult(runId: string) {
    return this.#liveSteps.some((step) => step.startsWith(`steps/${runId}/`) && this.#hasResult(step));
  }

  /** Writes the database, the branches, the list of valid tokens and the folders of the steps that were live. */
  save() {
    const { home, repo } = this.world;
    const paths = [...this.#liveSteps.flatMap((folder) => this.#entriesOf(folder)), 'valid-tokens'];
    const files = paths.flatMap((path) => this.#filesAt(path));
    const contents = files.map((path) => [path, this.#withoutProcesses(readFileSync(join(home, path), 'latin1'))]);
    this.write(this.files.homeFiles, JSON.stringify(Object.fromEntries(contents)));
    this.write(this.files.database, dump(join(home, 'countersign.db')));
    writeBundle(repo, this.files.repository);
  }

  write(file: string, text: string) {
    const portable = text
      .replaceAll(this.world.folder, PLACEHOLDER)
      .replace(new RegExp(`(?<=["'])${hostname()}(?=\\\\*["'])`, 'g'), 'frozen-host');
    if (portable.includes(PROJECT)) throw new Error(`${file} would hold a path of this machine.`);
    writeFileSync(file, gzipSync(portable));
  }

  /** A runner ends what a dead runner left behind, so no process of a later machine may match these. */
  #withoutProcesses = (text: string) => text.replace(/"started":"[^"]*"/g, '"started":"frozen"');

  #hasResult = (step: string) => existsSync(join(this.world.home, step, 'result.json'));

  #entriesOf(folder: string): string[] {
    const path = join(this.world.home, folder);
    const names = existsSync(path) ? readdirSync(path) : [];
    return names.filter((name) => !name.startsWith('.') && name !== 'scratch').map((name) => join(folder, name));
  }

  #filesAt(path: string): string[] {
    const found = statSync(join(this.world.home, path));
    if (found.isDirectory()) return this.#entriesOf(path).flatMap((entry) => this.#filesAt(entry));
    return found.isFile() ? [path] : [];
  }
}

// A long history must not slow down what an operator does today.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { World } from '../support/world.ts';
import { alternate, commandAgent, type Figure, rosterOf, timed } from './figures.ts';

const [FEW, MANY] = [1000, 100_000];
const NUMBERED = ['seq', 'number'];

/** Stores copies of the one run that is there: its whole log, and its row in every view. */
function multiply(file: string, id: string, copies: number) {
  const database = new Sqlite(file);
  database.exec('PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -500000');
  const tables = database.prepare("SELECT name FROM sqlite_master WHERE type = 'table'").pluck().all();
  for (const table of tables) {
    const columns = database.pragma(`table_info("${table}")`).filter(({ name }) => !NUMBERED.includes(name));
    const key = { runs: 'id', events: 'key' }[table] ?? 'run_id';
    if (!columns.some(({ name }) => name === key)) continue;
    const values = columns.map(({ name, type }) =>
      type.toLowerCase() === 'text' ? `replace("${name}", '${id}', printf('%012x', n))` : `"${name}"`,
    );
    database.exec(`CREATE TEMP TABLE original AS SELECT * FROM "${table}" WHERE ${key} = '${id}';
      WITH RECURSIVE copy(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy WHERE n < ${copies})
      INSERT INTO "${table}" (${columns.map(({ name }) => `"${name}"`)}) SELECT ${values} FROM copy CROSS JOIN original;
      DROP TABLE original`);
  }
  // Without a cursor the notifier starts from the end, and sends nothing about the copies.
  database.exec('DELETE FROM outbox_cursor');
  database.close();
}

async function withHistory(world: World, runs: number) {
  await world.start(rosterOf(commandAgent('sh', '-c', 'cat >/dev/null; echo new > new.txt; echo Done')));
  const run = await world.submit({ settings: { verify: ['true'] } });
  await run.reach('ready');
  await world.server.kill('SIGTERM');
  multiply(join(world.home, 'countersign.db'), run.id, runs - 1);
  await world.server.start();
  let opened = 0;
  const get = async (path: string) => {
    const { status } = await world.admin.rest('GET', path);
    if (status !== 200) throw new Error(`${path} gave ${status}.`);
  };
  return {
    'Start-up': async () => {
      await world.server.kill('SIGTERM');
      const began = Date.now();
      await world.server.start();
      // `server.json` is written once the server listens. `start` only polls for it.
      return statSync(join(world.home, 'server.json')).mtimeMs - began;
    },
    'The feed': () => timed(() => get('/events')),
    'The run list': () => timed(() => get('/runs?limit=200').then(() => world.admin.trpc.machine.overview.query())),
    // Another run each time, so that none comes from memory.
    "One run's page": () => {
      const id = (++opened * 17).toString(16).padStart(12, '0');
      return timed(() => Promise.all([get(`/runs/${id}`), get(`/runs/${id}/events`)]));
    },
  };
}

export async function measureHistory(world: World): Promise<Figure[]> {
  const other = await new World('off').open();
  try {
    const [many, few] = [await withHistory(world, MANY), await withHistory(other, FEW)];
    const figures = [];
    for (const [name, ours] of Object.entries(many)) {
      figures.push({
        name: `${name}, with 100,000 stored runs`,
        unit: 'ms',
        ...(await alternate(name === 'Start-up' ? 9 : 40, ours, few[name])),
        target: 1.5,
      });
    }
    return figures;
  } finally {
    await other.close();
  }
}

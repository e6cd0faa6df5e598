// What the store makes of each frozen database, with no server.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { DEFAULT_RUN_SETTINGS, Run } from '@countersign/shared';
import Sqlite from 'better-sqlite3';
import { getTableName } from 'drizzle-orm';
import { describe, expect, onTestFinished, vi } from 'vitest';
import { INTAKE, isIntakePaused } from '../../apps/server/src/core/model/streams.ts';
import { viewOf } from '../../apps/server/src/core/views/run.ts';
import { Home } from '../../apps/server/src/home.ts';
import { openDatabase } from '../../apps/server/src/store/database.ts';
import { Store } from '../../apps/server/src/store/store.ts';
import { beforeAndAfterRebuild } from '../support/derived-tables.ts';
import { test, type World } from '../support/index.ts';
import { FORMATS } from './frozen.ts';
import { thaw } from './thaw.ts';

const AT = '2030-01-01T00:00:00.000Z';

/** `sql` changes the database as its release left it. */
async function open(world: World, format: string, sql = '') {
  const runs = thaw(world, join(FORMATS, format));
  new Sqlite(join(world.home, 'countersign.db')).exec(sql).close();
  const database = openDatabase(new Home(world.home));
  onTestFinished(() => database.close());
  const log = { error: vi.fn() };
  const store = new Store(database, log);
  await store.views.rebuildInBackground(new AbortController().signal);
  return { runs, database, store, log };
}

test.for(readdirSync(FORMATS))('the views of the format %s come back from the log', async (format, { world }) => {
  const { database, log, runs } = await open(world, format);
  // The index of runs holds digests of the repository's path, which thawing has changed.
  database.$client.exec("UPDATE view_versions SET version = 0 WHERE name = 'runs'");
  const { before, after } = await beforeAndAfterRebuild(database, log);
  expect(after).toEqual(before);
  expect(after.runs[0].size).toBe(runs.length);
  for (const rows of Object.values(after).flat()) expect(rows.size).toBeGreaterThan(0);
  expect(log.error).not.toHaveBeenCalled();
});

describe('a database of 0.1.0', () => {
  test('has no table that is neither a known source of facts nor a registered view', async ({ world }) => {
    const { database, store } = await open(world, '0.1.0');
    const derived = store.views.all.flatMap(({ tables }) => tables.map(getTableName));
    const tables = database.$client.prepare("SELECT name FROM sqlite_master WHERE type = 'table'").pluck().all();
    const sources =
      /^(events|receipts|view_versions|tokens|token_changes|sessions|outbox.*|fleet_.*|sqlite_.*|__drizzle.*)$/;
    expect(tables.filter((name) => !sources.test(name)).sort()).toEqual(derived.sort());
  });

  test('gets wrong rows of the ledger corrected', async ({ world }) => {
    const { store, runs } = await open(world, '0.1.0', 'UPDATE calls SET cost_usd = 99');
    expect(store.ledger.spentSince('').usd).toBe(runs.reduce((sum, { usd }) => sum + (usd ?? 0), 0));
  });

  test('has its tokens without a price counted, in each run and in the ledger', async ({ world }) => {
    const unpriced = `UPDATE events SET payload = json_set(payload, '$.result.telemetry.costUsd', null,
      '$.result.telemetry.inputTokens', 100000, '$.result.telemetry.outputTokens', 0)
      WHERE json_extract(payload, '$.result.kind') = 'agent'`;
    const { store } = await open(world, '0.1.0', unpriced);
    const usages = [true, false].flatMap((archived) =>
      store.runs.page({ limit: 200, archived }).runs.map(({ usage }) => usage),
    );
    for (const { usd, assumedUsd, inputTokens } of usages)
      expect([usd, assumedUsd]).toEqual([null, inputTokens / 100_000]);
    const assumedUsd = usages.reduce((sum, usage) => sum + usage.assumedUsd, 0);
    expect(assumedUsd).toBeGreaterThan(0);
    expect(store.ledger.spentSince('')).toEqual({ usd: 0, assumedUsd });
  });

  test('lists every other run when the log of one is damaged', async ({ world }) => {
    const { store, runs, log } = await open(world, '0.1.0', "UPDATE events SET payload = '{' WHERE seq = 1");
    expect(store.runs.page({ limit: 200 }).runs).toHaveLength(runs.filter(({ archived }) => !archived).length - 1);
    expect(log.error).toHaveBeenCalled();
  });

  test('gives a setting that a run lacks its frozen value, not the default', async ({ world }) => {
    const paths = ['fixAttempts', 'budget.usd', 'plan'].map((key) => `'$.submission.settings.${key}'`);
    const { store, runs } = await open(world, '0.1.0', `UPDATE events SET payload = json_remove(payload, ${paths})`);
    const { settings } = Run.parse(viewOf(store.load(runs[0].id)));
    expect(settings).toMatchObject({ fixAttempts: 3, plan: { attempts: 3 }, budget: { usd: null, calls: 60 } });
    expect(DEFAULT_RUN_SETTINGS.budget.usd).not.toBeNull();
  });

  test('has no ready run that passes for probed', async ({ world }) => {
    const { store } = await open(world, '0.1.0');
    const ready = store.runs.page({ limit: 200 }).runs.filter(({ state }) => state === 'ready');
    expect(ready.length).toBeGreaterThan(0);
    for (const { flags } of ready) expect(flags).toContainEqual({ code: 'unprobed', text: expect.any(String) });
  });

  test("keeps agents' health, the intake switch and every receipt", async ({ world }) => {
    const event = (type, payload) =>
      `INSERT INTO events (type, public, version, at, payload) VALUES ('${type}', 1, 1, '${AT}', '${JSON.stringify(payload)}');`;
    const health = { status: 'unavailable', until: null, cause: 'auth', message: 'Log in.', backoffMs: null };
    const { store } = await open(
      world,
      '0.1.0',
      `${event('agent_status', { agent: 'junior', ...health, by: null })} ${event('intake', { paused: true, by: 'admin' })}
      INSERT INTO receipts VALUES ('submit one', 'abc');
      INSERT INTO taken_issues VALUES ('shop#7', 'def');
      INSERT INTO machine_receipts VALUES ('["agents.reset","admin",{"requestId":"two","name":"junior"}]', '{"name":"junior"}');`,
    );
    expect([store.loadShared().agent.get('junior'), isIntakePaused(store.loadShared())]).toEqual([health, true]);
    expect(store.log.publicEvents({ newestFirst: true, limit: 1 })).toMatchObject([{ type: 'intake', runId: null }]);
    const again = (scope, requestId) => store.receipts.once(scope, { requestId }, () => 'done twice');
    expect(await again(['submit'], 'one')).toBe('abc');
    expect(await again(['submit'], 'issue shop#7')).toBe('def');
    expect(await again(['agents.reset', 'admin', 'junior'], 'two')).toEqual({ name: 'junior' });
  });

  test('takes events of several logs together, or none of them', async ({ world }) => {
    const { store, runs } = await open(world, '0.1.0');
    const [first, second] = runs.map(({ id }) => store.load(id));
    const warned = (run) => ({ run, events: [{ type: 'warning_noted', message: 'Together.', at: AT }] });
    const sharedEvents = [
      { stream: 'switch', key: INTAKE, at: AT, event: { type: 'intake', paused: true, by: 'admin' } },
    ];
    const stored = () => [
      isIntakePaused(store.loadShared()),
      ...[first, second].map(({ id }) => store.load(id).warnings),
    ];

    expect(() => store.commit({ runs: [warned(first), warned({ id: second.id })], sharedEvents })).toThrow();
    expect(stored()).toEqual([false, [], []]);
    store.commit({ runs: [warned(first), warned(second)], sharedEvents });
    expect(stored()).toEqual([true, ['Together.'], ['Together.']]);
  });
});

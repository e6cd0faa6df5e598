import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { cpSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe } from 'vitest';
import { installation } from '../../apps/server/src/installation.ts';
import { flawsOf, test as inBrowser, press, row, see } from '../browser/dashboard.ts';
import { ADMIN_TOKEN, latch, never, until, writeFiles } from '../support/index.ts';
import { BIN } from '../support/server-process.ts';
import { fleetFixture, sharedTemporal, testOn } from './fixtures.ts';
import { freePort } from './temporal.ts';
import type { TestFleet } from './test-fleet.ts';
import { openTlsProxy } from './tls-proxy.ts';

const temporal = sharedTemporal();
const test = testOn(temporal);

describe.concurrent('joining a fleet', () => {
  test('a worker of another build is turned away, even under the same version', async ({ world, fleet, expect }) => {
    await fleet.start({});
    const worker = await world.member('builder', 'worker');
    const ids = { homeId: randomUUID(), instance: randomUUID() };
    const facts = {
      ...ids,
      version: installation.version(),
      host: 'old',
      slots: 1,
      agents: [],
      runs: [],
      leaving: false,
    };
    const reply = await worker.fetch('/worker/v1/check-in', { method: 'POST', body: JSON.stringify(facts) });
    expect([reply.status, await reply.text()]).toEqual([409, expect.stringContaining('another build')]);
  });

  test("a worker's token opens nothing else, and no other token the workers' routes", async ({
    world,
    fleet,
    expect,
  }) => {
    await fleet.start({});
    const worker = await world.member('builder', 'worker');
    const post = (client, path: string, body: object = {}) =>
      client.fetch(path, { method: 'POST', body: JSON.stringify(body) });
    const replies = await Promise.all([
      ...[
        '/api/v1/runs',
        '/api/v1/me',
        '/api/v1/audit/export',
        '/api/v1/openapi.json',
        '/metrics',
        '/trpc/workers.list',
      ].map((path) => worker.fetch(path)),
      post(worker, '/api/v1/runs', { task: 'Anything', repo: world.repo.path }),
      post(world.client(), '/session', { token: worker.token }),
      post(world.admin, '/worker/v1/hello'),
    ]);
    expect(new Set(replies.map(({ status }) => status))).toEqual(new Set([403]));
    await expect(worker.connect()).rejects.toThrow('403');
    expect((await post(world.client(), '/worker/v1/hello')).status).toBe(401);

    const ticket = { runId: 'abc', stepId: 'work.1', id: randomUUID() };
    const headers = { 'content-type': 'application/x-git-bundle' };
    const upload = await worker.fetch(`/worker/v1/upload?${new URLSearchParams(ticket)}`, {
      method: 'POST',
      headers,
      body: 'x',
    });
    expect([upload.status, (await post(worker, '/worker/v1/collect', { ticket })).status]).toEqual([409, 409]);
    expect((await post(worker, '/worker/v1/collect', { ticket: { ...ticket, runId: '../x' } })).status).toBe(400);
  });

  test('a worker that cannot join says why, and one whose token is revoked ends with its steps', async ({
    world,
    fleet,
    expect,
  }) => {
    const [worker] = await fleet.start({ builder: [] });
    const refusal = async (env: object, flags: string[] = []) => {
      const COUNTERSIGN_HOME = join(world.folder, randomUUID());
      const { code, stderr } = await world.cli(['worker', ...flags], {
        env: { ...worker.env, COUNTERSIGN_HOME, ...env },
      });
      return code === 0 ? '' : stderr;
    };
    expect(await refusal({ COUNTERSIGN_URL: '' })).toContain('Set COUNTERSIGN_URL');
    expect(await refusal({ COUNTERSIGN_TOKEN: ADMIN_TOKEN })).toContain('--role worker');
    expect(await refusal({ COUNTERSIGN_HOME: worker.home })).toContain('Another worker');
    expect(await refusal({}, ['--agent', 'juniour'])).toContain('no agent "juniour"');
    expect(await refusal({})).toContain('a token of its own');
    expect((await world.admin.rest('POST', '/workers/builder/forget')).status).toBe(409);

    const call = await (await world.submit({}, { implement: never })).call('implement');
    await world.admin.trpc.tokens.revoke.mutate({ name: 'builder' });
    expect([await worker.ended(), call.alive]).toEqual([1, false]);
    expect(worker.output).toContain('revoked');
  });

  test('a run falls back from an agent that no worker has, until one joins', async ({ world, fleet, expect }) => {
    const tiers = { standard: ['junior', 'judge'], complex: ['senior'] };
    await fleet.start({ builder: ['--agent', 'judge'] }, { tiers, fleet: { lostAfter: '10s' } });
    const run = await world.submit({ settings: { review: { policy: 'off' } } });
    await run.reach('ready');
    expect(await run.events('fallback')).toMatchObject([{ from: 'junior', to: 'judge', reason: 'not_installed' }]);

    const junior = async () => (await world.admin.trpc.agents.list.query()).agents[0].status;
    expect(await junior()).toBe('unavailable');
    await fleet.add('late', ['--agent', 'junior']);
    await until('junior to be back', async () => (await junior()) === 'ready');
  });

  test('a fleet works over mutual TLS, and a worker can have its own way to Temporal', async ({
    world,
    fleet,
    expect,
  }) => {
    const proxy = await openTlsProxy(world.folder, temporal.port);
    const [worker] = await fleet.start({ builder: [] }, { fleet: proxy });
    await (await world.submit({ settings: { review: { policy: 'off' } } })).reach('ready');

    const refusal = async (ownSettings: object) => {
      const COUNTERSIGN_HOME = join(world.folder, randomUUID());
      const { token: COUNTERSIGN_TOKEN } = await world.member(randomUUID(), 'worker');
      writeFiles(COUNTERSIGN_HOME, { 'config.yaml': JSON.stringify({ fleet: ownSettings }) });
      return (await world.cli(['worker'], { env: { ...worker.env, COUNTERSIGN_HOME, COUNTERSIGN_TOKEN } })).stderr;
    };
    expect(await refusal({ address: proxy.address, caFile: proxy.caFile })).toContain(`Temporal at ${proxy.address}`);
    expect(await refusal({ address: temporal.address, namespace: 'absent' })).toMatch(/Temporal at .*absent/);
  });

  test('a server says what it lacks: a variable, a file or the packages', async ({ world, expect }) => {
    const address = `127.0.0.1:${await freePort()}`;
    const start = async (fleet: object) => {
      world.configure({ fleet: { address, ...fleet } });
      return (await world.cli(['serve', '--port', '0'])).stderr;
    };
    expect(await start({ apiKeyEnv: 'MADE_UP_KEY' })).toContain('MADE_UP_KEY, which is not set');
    expect(await start({ caFile: 'absent.pem' })).toContain('fleet.caFile cannot be read');
    expect(await start({ certFile: 'client.pem' })).toContain('both certFile and keyFile');

    const [root, copy] = [join(BIN, '..', '..'), join(world.folder, 'installed')];
    const filter = (path: string) => !path.includes('dist/web');
    for (const part of ['bin', 'dist', 'drizzle', 'package.json'])
      cpSync(join(root, part), join(copy, part), { recursive: true, filter });
    mkdirSync(join(copy, 'node_modules'));
    symlinkSync(join(root, 'node_modules', 'better-sqlite3'), join(copy, 'node_modules', 'better-sqlite3'));
    world.configure({ fleet: { address } });
    const options = { env: world.env, encoding: 'utf8', timeout: 60_000 } as const;
    const { stderr } = spawnSync(
      process.execPath,
      [join(copy, 'bin', 'countersign.js'), 'serve', '--port', '0'],
      options,
    );
    expect(stderr).toMatch(/optional install.*npm install --global @temporalio\/client@/);
  });
});

inBrowser.extend<{ fleet: TestFleet }>({ fleet: fleetFixture(temporal) })(
  'the Agents page shows a worker, drains it and forgets it',
  async ({ world, fleet, open, expect }) => {
    const [worker] = await fleet.start({ builder: [] });
    const drained = latch();
    const run = await world.submit({}, { implement: (call) => drained.opened.then(call.change) });
    await run.call('implement');
    const page = await open('/agents');
    const panel = row(page, 'Worker builder');
    await see(panel, run.id);
    await press(panel, 'Drain');
    await see(panel, 'Draining');
    expect(await flawsOf(page)).toEqual([]);
    drained.open();
    await see(panel, 'Drained');
    await see(page, '1 step waiting');
    worker.signal('SIGTERM');
    await press(panel, 'Forget');
    await see(page, 'No worker has joined');
  },
);

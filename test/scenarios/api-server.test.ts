import { once } from 'node:events';
import { copyFileSync, existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { describe, expect } from 'vitest';
import { ADMIN_TOKEN, type AgentCall, fields, latch, never, test, until, type World } from '../support/index.ts';

const UNREVIEWED = { settings: { review: { policy: 'off' } } } as const;

/** The steps of docs/operations.md. */
async function restore(world: World, backup: string, { intoNewHome = false } = {}) {
  await world.cli(['shutdown']);
  await world.server.ended();
  const database = join(world.home, 'countersign.db');
  for (const suffix of ['-wal', '-shm']) rmSync(database + suffix, { force: true });
  if (intoNewHome) for (const name of ['valid-tokens', 'server.lock']) rmSync(join(world.home, name));
  copyFileSync(backup, database);
  await world.server.start();
}

describe.concurrent('starting', () => {
  test('makes a private token that outlasts a restart, and keeps it out of its output', async ({ world }) => {
    delete world.env.COUNTERSIGN_TOKEN;
    await world.start();
    const file = join(world.home, 'token');
    const token = readFileSync(file, 'utf8').trim();
    expect([statSync(file).mode & 0o777, statSync(world.home).mode & 0o777]).toEqual([0o600, 0o700]);
    await until('the way to sign in', () => world.server.output.includes('countersign token link'));
    expect(world.server.output).not.toContain(token);
    await world.server.restart();
    expect((await world.client({ authorization: `Bearer ${token}` }).rest('GET', '/me')).status).toBe(200);
    expect((await world.admin.rest('GET', '/me')).status).toBe(401);
  });

  test("the command line sends the home's token to no other server", async ({ world }) => {
    delete world.env.COUNTERSIGN_TOKEN;
    await world.start();
    const list = (url: string) => world.cli(['list'], { env: { COUNTERSIGN_URL: url } });
    let connections = 0;
    const other = createServer((socket) => socket.destroy()).on('connection', () => connections++);
    await once(other.listen(0, '127.0.0.1'), 'listening');
    const { stderr } = await list(`http://127.0.0.1:${(other.address() as AddressInfo).port}`);
    other.close();
    expect([stderr, connections]).toEqual([expect.stringContaining('Set COUNTERSIGN_TOKEN'), 0]);
    expect((await list(world.server.url)).code).toBe(0);
  });

  test('with another admin token ends the sessions of the old one, and keeps those of named tokens', async ({
    world,
  }) => {
    await world.start();
    const signIn = async (token: string) => world.client(await world.client().signIn(token));
    const browsers = [await signIn(ADMIN_TOKEN), await signIn((await world.member('wallboard', 'viewer')).token)];
    world.env.COUNTERSIGN_TOKEN = 'another-made-up-admin-token';
    await world.server.restart();
    expect(fields(await Promise.all(browsers.map((browser) => browser.rest('GET', '/me'))), 'status')).toEqual([
      '401',
      '200',
    ]);
  });

  test('a second server on one home is refused, and leaves the first alone', async ({ world }) => {
    await world.start();
    const note = readFileSync(join(world.home, 'server.json'), 'utf8');
    expect(await world.cli(['serve', '--port', '0'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Another server'),
    });
    expect(readFileSync(join(world.home, 'server.json'), 'utf8')).toBe(note);
    await (await world.submit(UNREVIEWED)).reach('ready');
  });

  test('a port in use is named, with no stack trace and no server.json', async ({ world }) => {
    world.configure();
    const squatter = createServer().listen(0, '127.0.0.1');
    await once(squatter, 'listening');
    const { port } = squatter.address() as AddressInfo;
    const { code, stderr } = await world.cli(['serve', '--port', String(port)]);
    squatter.close();
    expect([code, existsSync(join(world.home, 'server.json'))]).toEqual([1, false]);
    expect(stderr).toContain(`Port ${port} on 127.0.0.1 is in use`);
    expect(stderr).not.toMatch(/\n\s+at /);
  });

  test('a database from a newer version is refused untouched', async ({ world }) => {
    await world.start();
    await world.server.kill('SIGTERM');
    const file = join(world.home, 'countersign.db');
    new Sqlite(file)
      .exec("INSERT INTO __drizzle_migrations (hash, created_at) VALUES ('later', 9999999999999)")
      .close();
    const before = readFileSync(file);
    expect(await world.cli(['serve', '--port', '0'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('newer version'),
    });
    expect(readFileSync(file).equals(before)).toBe(true);
  });
});

describe.concurrent('across a restart', () => {
  test('events replay from the cursor with no gap or repeat, and a request is still known', async ({ world }) => {
    await world.start();
    const before = await world.admin.listen();
    const release = latch();
    const run = await world.submit({ requestId: 'once' }, { implement: (call) => release.opened.then(call.change) });
    await run.call('implement');
    await world.server.restart();
    release.open();
    await run.reach('ready');
    const after = await world.admin.listen({ lastEventId: before.lastEventId });
    const stored = await run.events();
    await until('the replay', () => after.lastEventId === String(stored.at(-1)?.seq));
    expect([...before.stored, ...after.stored]).toEqual(stored);
    expect((await world.submit({ requestId: 'once' })).id).toBe(run.id);
  });

  test('shutdown interrupts live steps, the next server resumes them, and a repeat does not end that one', async ({
    world,
  }) => {
    await world.start();
    const run = await world.submit(UNREVIEWED, {
      implement: (call: AgentCall) => (call.nth === 1 ? never() : call.change()),
    });
    await run.call('implement');
    await world.admin.listen();
    await world.admin.trpc.machine.shutdown.mutate({ requestId: 'tonight' });
    expect([await world.server.ended(), existsSync(join(world.home, 'server.json'))]).toEqual([0, false]);
    await world.server.start();
    await world.admin.trpc.machine.shutdown.mutate({ requestId: 'tonight' });
    expect(fields((await run.reach('ready')).steps, 'exit')).toEqual(['interrupted', 'completed']);
    for (const dryRun of [true, false]) await world.admin.trpc.machine.prune.mutate({ dryRun });
    const { entries } = await world.admin.trpc.audit.list.query();
    expect(fields(entries, 'by', 'action')).toEqual(['admin prune', 'admin shutdown']);
  });

  test('a backup taken while serving restores the runs and tokens of that moment', async ({ world }) => {
    await world.start();
    const viewer = await world.member('wallboard', 'viewer');
    const kept = await (await world.submit(UNREVIEWED)).reach('ready');
    const settings = { ...UNREVIEWED.settings, merge: { strategy: 'squash', deleteBranch: true } } as const;
    const reworked = await world.submit({ settings }, { rework: (call) => call.write('implement-1.txt', 'Anew\n') });
    await reworked.reach('ready');
    const backup = join(world.folder, 'backup.db');
    expect((await world.cli(['backup', backup])).code).toBe(0);
    await (await world.submit(UNREVIEWED)).reach('ready');
    await reworked.act('revise', { message: 'Anew' });
    await reworked.act('merge', { head: (await reworked.reach('ready')).head });
    const { id, head, landedAs } = await reworked.until('its clean-up', ({ branchDeleted }) => branchDeleted);

    await restore(world, backup);
    expect(await reworked.reach('merged')).toMatchObject({ landedAs, basis: null });
    const { runs } = await viewer.trpc.runs.list.query();
    expect(fields(runs, 'id', 'head')).toEqual([`${id} ${head}`, `${kept.id} ${kept.head}`]);
    await (await world.submit(UNREVIEWED)).reach('ready');
  });

  test('a restore brings back no revoked token and no ended session, also in a new home', async ({ world }) => {
    await world.start();
    const [kept, revoked] = [await world.member('kept', 'viewer'), await world.member('contractor', 'operator')];
    const signIn = async (token: string) => world.client(await world.client().signIn(token));
    const [ofKept, ofRevoked, signedOut] = await Promise.all([kept.token, revoked.token, ADMIN_TOKEN].map(signIn));
    const backup = join(world.folder, 'backup.db');
    expect((await world.cli(['backup', backup])).code).toBe(0);
    await world.admin.trpc.tokens.revoke.mutate({ name: 'contractor' });
    await signedOut.fetch('/session', { method: 'DELETE' });
    const statuses = () =>
      Promise.all(
        [kept, ofKept, revoked, ofRevoked, signedOut].map(async (each) => (await each.rest('GET', '/me')).status),
      );

    await restore(world, backup);
    expect(await statuses()).toEqual([200, 200, 401, 401, 401]);
    const [latest] = (await world.admin.trpc.audit.list.query()).entries;
    expect(latest).toMatchObject({ by: 'countersign:restore', action: 'revoke_token', subject: 'contractor' });
    // As in a backup of 0.1.0.
    new Sqlite(backup).exec("UPDATE tokens SET listed = 0 WHERE name = 'contractor'").close();
    await restore(world, backup, { intoNewHome: true });
    expect(await statuses()).toEqual([401, 401, 401, 401, 401]);
  });

  test('after a restore, no forgotten step stands in for a new one', async ({ world }) => {
    await world.start();
    const settings = { verify: ['! grep -qs Break note'], fixAttempts: 0, review: { policy: 'diff_only' } } as const;
    const rework = (call: AgentCall) => call.write('note', call.brief.includes('Break it.') ? 'Break' : 'Fine');
    const run = await world.submit({ settings }, { rework });
    await run.reach('ready');
    const backup = join(world.folder, 'backup.db');
    expect((await world.cli(['backup', backup])).code).toBe(0);
    await run.act('revise', { message: 'Add a note.' });
    await run.reach('ready');

    await restore(world, backup);
    await run.act('revise', { message: 'Break it.' });
    const { steps } = await run.reach('checks_failing');
    const step = steps.findLast(({ role }) => role === 'rework').id;
    expect(JSON.stringify(await world.admin.trpc.runs.brief.query({ id: run.id, step }))).toContain('Break it.');
  });
});

test.concurrent('runs are listed, read, watched and counted', async ({ world }) => {
  await world.start();
  const views = await world.admin.subscribe<{ runs: { id: string; state: string }[] }>('views.live');
  const runs = [await world.submit({ title: 'First' }), await world.submit(UNREVIEWED), await world.submit(UNREVIEWED)];
  const [first] = await Promise.all(runs.map((run) => run.reach('ready')));
  const get = async (path: string) => (await world.admin.rest('GET', path)).body;

  const page = await get('/runs?state=ready&limit=2');
  const rest = await get(`/runs?state=ready&limit=2&cursor=${encodeURIComponent(page.nextCursor)}`);
  expect([fields([...page.runs, ...rest.runs], 'id'), rest.nextCursor]).toEqual([fields(runs, 'id').reverse(), null]);
  expect((await world.admin.rest('GET', '/runs?cursor=nonsense')).status).toBe(400);

  const step = encodeURIComponent(first.steps[0].id);
  expect((await get(`/runs/${first.id}/brief?step=${step}`)).brief.trimEnd()).toBe(runs[0].calls()[0].brief);
  expect((await world.admin.rest('GET', `/runs/${first.id}/transcript?step=../../..`)).status).toBe(404);
  expect((await world.admin.rest('GET', `/runs/${first.id}/diff?from=--output=x`)).status).toBe(400);
  expect(fields((await get('/events')).events, 'type', 'title')).toEqual(Array(2).fill('review_decision First'));
  expect(await get('/machine/repositories')).toEqual({ repositories: [world.repo.path] });
  expect((await get('/machine/settings')).run.review.rounds).toBe(3);
  expect(fields((await get('/machine/doctor')).diagnoses, 'subject', 'status')).toContain('git ok');

  const latest = () => views.batches.flatMap((batch) => batch.runs).findLast(({ id }) => id === first.id);
  await until('the view of the ready run', () => latest()?.state === 'ready');
  const metrics = await (await world.admin.fetch('/metrics')).text();
  for (const line of [
    'countersign_runs{state="ready"} 3',
    'countersign_runs{state="queued"} 0',
    'countersign_slots 4',
  ]) {
    expect(metrics.split('\n')).toContain(line);
  }
});

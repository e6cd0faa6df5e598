import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect } from 'vitest';
import { latch, never, test, until, type World } from '../support/index.ts';
import { shouldRun } from '../support/prerequisites.ts';
import { processesOf } from '../support/processes.ts';
import { BIN } from '../support/server-process.ts';

const settings = { review: { policy: 'diff_only' } } as const;
const canMount = spawnSync('bwrap', '--dev-bind / / --size 4096 --tmpfs /tmp true'.split(' ')).status === 0;
const canFillDisk = shouldRun('The tests of a full disk', canMount, 'Bubblewrap is missing, or cannot mount here.');

/** A run whose first writer has written and paid, and answers when it is told to. */
async function heldRun(world: World, request = { settings }) {
  const [paid, answer] = [latch(), latch()];
  const run = await world.submit(request, {
    async implement(call) {
      await call.change();
      await call.spend({ costUsd: 0.25 });
      paid.open();
      await answer.opened;
    },
  });
  await paid.opened;
  return { run, call: run.calls()[0], answer: answer.open };
}

describe.concurrent('a run outlasts', () => {
  test('the deletion of its worktree between two steps', async ({ world }) => {
    await world.start();
    const { run, call, answer } = await heldRun(world);
    await run.act('pause');
    answer();
    await run.until('the commit', ({ heads }) => heads.length > 0);
    rmSync(call.cwd, { recursive: true });
    await run.act('resume');
    expect(world.repo.changed('main', (await run.reach('ready')).head)).toEqual(['implement-1.txt']);
  });

  test('a repository that is moved, which leaves nothing at its old path', async ({ world }) => {
    await world.start();
    const [checking, go] = [world.scratch('checking'), world.scratch('go')];
    const verify = [`touch ${checking}; while [ ! -e ${go} ]; do sleep 0.1; done`, 'git status'];
    const checked = await world.submit({ settings: { ...settings, verify, checkBase: false } });
    const { run, answer } = await heldRun(world);
    await until('the check', () => existsSync(checking));
    const { path } = world.repo;
    renameSync(path, `${path}-moved`);
    answer();
    writeFileSync(go, '');
    for (const each of [run, checked])
      expect((await each.reach('machine_fault')).detail).toContain(`${path} is missing`);
    await checked.act('archive');
    const archived = await checked.until('the release', ({ warnings }) => warnings.join().includes('worktree is kept'));
    expect([archived.archived, checked.trail(), existsSync(path)]).toEqual([true, ['implement junior'], false]);

    symlinkSync(`${path}-moved`, path);
    await run.act('resume');
    const { head, usage } = await run.reach('ready');
    expect([world.repo.changed('main', head), usage.usd]).toEqual([['implement-1.txt'], 0.25]);
    await run.act('merge', { head });
    await run.reach('merged');
  });

  test("the machine's sleep, which does not count as work", async ({ world }) => {
    // Longer than the gap that the runner's clock takes for sleep.
    const sleepMs = 6000;
    await world.start();
    const began = Date.now();
    const { run, answer } = await heldRun(world);
    const pids = await processesOf(world.folder, [world.server.pid as number]);
    for (const pid of pids) process.kill(pid, 'SIGSTOP');
    await sleep(sleepMs);
    for (const pid of pids) process.kill(pid, 'SIGCONT');
    answer();
    const { workingMs, steps } = await run.reach('ready');
    expect(steps).toHaveLength(2);
    expect(workingMs).toBeLessThan(Date.now() - began - sleepMs);
  });

  test.runIf(canFillDisk)('a full disk, on which requests are refused and results wait', async ({ world }) => {
    // An agent fills the disk of Countersign's home, which the sandbox would hide.
    world.configure({ sandbox: 'off' });
    const config = join(world.home, 'config.yaml');
    const disk = ['--size', `${16 << 20}`, '--tmpfs', world.home, '--ro-bind', config, config];
    const serve = [process.execPath, BIN, 'serve', '--port', '0'];
    const server = spawn('bwrap', ['--dev-bind', '/', '/', ...disk, ...serve], { env: world.env });
    for (const stream of [server.stdout, server.stderr]) stream.on('data', (text) => (world.server.output += text));
    world.server.url = await until('the server', () => /listening on (\S+)/.exec(world.server.output)?.[1]);
    // Only a process under that server sees its disk.
    const janitor = await (await world.submit({ settings }, { implement: never })).call('implement');
    const { run, answer } = await heldRun(world);

    expect((await janitor.sh(`cat /dev/zero > ${world.home}/ballast`)).output).toContain('No space left');
    answer();
    await until('a result that waits', () => world.server.output.includes('could not be stored waits'));
    expect((await run.attempt('pause')).body.message).toContain('disk is full');
    await janitor.sh(`rm ${world.home}/ballast`);

    const rested = await run.until('a rest', ({ state }) => state === 'ready' || state === 'needs_operator');
    if (rested.state !== 'ready') await run.act('resume');
    const { head, usage } = await run.reach('ready');
    expect([world.repo.changed('main', head), usage.usd]).toEqual([['implement-1.txt'], 0.25]);
  });
});

test('a stop reaches its step although the connection to the runner breaks under it', async ({ world }) => {
  await world.start();
  const { run, call } = await heldRun(world);
  await world.server.kill();
  const folder = join(world.home, 'runner');
  const socket = join(folder, readdirSync(folder).find((name) => name.endsWith('.sock')) as string);
  const hidden = join(world.folder, 'runner');
  renameSync(socket, hidden);
  let cuts = 0;
  const relay = createServer((near) => {
    const far = connect(hidden);
    for (const end of [near, far]) end.on('error', () => end.destroy());
    near.on('close', () => far.destroy());
    far.pipe(near);
    near.on('data', (bytes) => (bytes.includes('"cancel"') && cuts++ === 0 ? near.destroy() : far.write(bytes)));
  });
  await once(relay.listen(socket).unref(), 'listening');
  await world.server.start();

  await run.act('stop');
  await run.reach('stopped');
  expect([cuts, call.alive]).toEqual([2, false]);
  relay.close();
});

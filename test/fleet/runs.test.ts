import { execSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe } from 'vitest';
import { type AgentCall, fields, latch, never, until, writeFiles } from '../support/index.ts';
import { addRemote } from '../support/remote.ts';
import { breakSandbox } from '../support/sandbox.ts';
import { sharedTemporal, testOn } from './fixtures.ts';

const test = testOn(sharedTemporal());
const UNREVIEWED = { settings: { review: { policy: 'off' } } } as const;

/** Takes a message on its input while it works, as Claude Code does, and writes it to a file. */
const LISTENING_CLI = `#!/bin/sh
echo '{"type":"system","subtype":"init","session_id":"s","model":"m"}'
echo '{"type":"assistant","message":{"id":"1","content":[{"type":"text","text":"Listening"}]}}'
while read -r steer; do case "$steer" in *integers*) break ;; esac; done
printf '%s\\n' "$steer" > steer.json
echo '{"type":"assistant","message":{"id":"2","content":[{"type":"text","text":"Heard"}]}}'
sleep 60
`;

describe.concurrent('a fleet', () => {
  test('runs nothing on a worker without a sandbox, until that is turned off', async ({ world, fleet, expect }) => {
    await fleet.start({}, { sandbox: 'auto' });
    // The server has its PATH already, so only the worker finds this folder.
    const bin = join(world.folder, 'worker-bin');
    breakSandbox(bin);
    world.env.PATH = `${bin}:${world.env.PATH}`;
    await fleet.add('bare');
    const run = await world.submit();
    expect(await run.reach('setup_failed')).toMatchObject({
      detail: expect.stringContaining('the worker "bare" has no sandbox'),
      noSandbox: { worker: 'bare' },
      steps: [],
    });

    await world.admin.trpc.machine.turnSandboxOff.mutate({});
    expect((await run.reach('ready')).unconfined).toBe(true);
  });

  test("lends a run's branch to a person, and once merged deletes it and its worktree", async ({
    world,
    fleet,
    expect,
  }) => {
    await fleet.start({ only: [] });
    const merge = { strategy: 'squash', deleteBranch: true } as const;
    const run = await world.submit({ settings: { ...UNREVIEWED.settings, merge } });
    await run.reach('ready');
    const { inCheckout } = JSON.parse((await world.cli(['take-over', run.id, '--json'])).stdout).worktree;
    execSync(inCheckout.start, { env: world.env, stdio: 'pipe' });
    const mine = world.repo.commit({ 'mine.txt': '' });
    expect((await run.attempt('hand-back')).body.message).toContain('is still checked out');
    execSync(inCheckout.finish, { env: world.env, stdio: 'pipe' });
    await run.act('hand-back');
    await run.reach('ready');
    await run.act('merge', { head: mine });
    await until('the deletion', async () => (await run.get()).branchDeleted);
    expect([world.repo.git('branch'), existsSync(run.calls()[0].cwd)]).toEqual(['* main', false]);
  });

  test("pushes the base from the server, with the user's own keys", async ({ world, fleet, expect }) => {
    const remote = addRemote(world);
    world.env.SSH_AUTH_SOCK = world.scratch('agent');
    remote.hook('pre-receive', `test "$SSH_AUTH_SOCK" = '${world.env.SSH_AUTH_SOCK}'`);
    await fleet.start({ only: [] });
    const run = await world.submit({ settings: { ...UNREVIEWED.settings, merge: { push: true } } });
    await run.act('merge', { head: (await run.reach('ready')).head });
    expect((await run.reach('merged')).landedAs).toBe(remote.git('rev-parse', 'main'));
  });

  test("flags a hook of the user's global settings that the worker lacks", async ({ world, fleet, expect }) => {
    const [settings, home] = [world.scratch('gitconfig'), world.scratch('worker-home')];
    writeFiles(world.env.HOME, { 'hooks/pre-commit': '#!/bin/sh' });
    writeFiles(home, { '.profile': '' });
    writeFiles(world.repo.path, { '.git/hooks/pre-commit': '#!/bin/sh\necho Git ignores this one; exit 1' });
    world.repo.git('config', '--file', settings, 'core.hooksPath', '~/hooks');
    world.env.GIT_CONFIG_GLOBAL = settings;
    await fleet.start({});
    // The server has its environment already, so only the worker gets these.
    Object.assign(world.env, { HOME: home, GIT_CONFIG_GLOBAL: '/dev/null' });
    await fleet.add('bare');
    const { flags } = await (await world.submit(UNREVIEWED)).reach('ready');
    expect(JSON.stringify(flags)).toMatch(/hook_skipped.*pre-commit did not run: it is on the server/);
  });

  test('starts a resumed run from the mended base', async ({ world, fleet, expect }) => {
    await fleet.start({ only: [] });
    const repo = world.newRepo({ 'countersign.yaml': 'verify: test -e mended' });
    const run = await world.submit({ repo: repo.path, ...UNREVIEWED });
    await run.reach('base_failing');
    const mended = repo.commit({ mended: '' });
    await run.act('resume');
    const { base, head } = await run.reach('ready');
    expect([base, repo.git('rev-parse', `${head}~`)]).toEqual([mended, mended]);
  });

  test('takes a run from its task to its merge, each call on a worker that has the agent', async ({
    world,
    fleet,
    expect,
  }) => {
    const [writer, reader] = await fleet.start({
      writer: ['--agent', 'junior', '--agent', 'judge'],
      reader: ['--agent', 'senior'],
    });
    world.repo.write({ '.env': 'A=1\n' });
    const live = await world.admin.listen();
    const heard = (text: string) => live.events.find((event) => event.type === 'activity' && event.text === text);
    const implement = async (call: AgentCall) => {
      await call.emit({ type: 'text', text: 'At work' });
      await call.spend({ costUsd: 0.25 });
      await until('the line', () => heard('At work'));
      await until('the heartbeat', () => live.events.some((event) => event.type === 'heartbeat' && event.costUsd));
      await call.change();
    };
    const review = async (call: AgentCall) => {
      expect((await call.sh('git rev-parse HEAD; cat .env')).output).toBe(`${call.head}\nA=1`);
      return call.nth === 1 ? call.objection() : call.approval();
    };
    const settings = { copy: ['.env'], verify: ['test -e .env'], review: { policy: 'diff_only' } };
    const run = await world.submit({ settings }, { implement, review });

    const ready = await run.reach('ready');
    expect(run.calls().map((call) => `${call.role} ${fleet.workerOf(call).name}`)).toEqual([
      'implement writer',
      'review reader',
      'rework writer',
      'review reader',
    ]);
    expect([world.repo.git('rev-parse', ready.branch), ready.usage.usd]).toEqual([ready.head, 0.25]);
    const step = { id: run.id, step: heard('At work').stepId };
    expect(fields((await world.admin.trpc.runs.transcript.query(step)).entries, 'text')).toContain('At work');
    expect(JSON.stringify(await world.admin.trpc.runs.brief.query(step))).toContain('whole cents');

    world.repo.git('commit', '--quiet', '--allow-empty', '-m', 'Meanwhile');
    await run.act('merge', { head: ready.head });
    await run.reach('merged');
    expect(world.repo.changed(ready.base, 'main')).toEqual(['implement-1.txt', 'rework-1.txt']);
    await run.act('archive');
    const holdsNothing = ({ home }) => readdirSync(join(home, 'worker', 'runs')).length === 0;
    await until('the workers to clear up', () => [writer, reader].every(holdsNothing));
    expect([writer, reader].filter((worker) => existsSync(worker.worktree(run.id)))).toEqual([]);
  });

  test('passes a stop, an extension, a steer and a shutdown on to a live step', async ({ world, fleet, expect }) => {
    writeFiles(world.bin, { listening: LISTENING_CLI });
    const agents = {
      junior: {},
      listener: { engine: 'claude' as const, command: ['sh', join(world.bin, 'listening')] },
    };
    await fleet.start({ only: [] }, { agents, tiers: { standard: ['junior'], complex: ['listener'] } });

    const extended = latch();
    const implement = async (call: AgentCall) => {
      await extended.opened;
      for (const _ of [1, 2, 3]) await call.spend({ costUsd: 0.5 });
      await call.change();
      await call.emit({ type: 'text', text: 'Past the old limit' });
      return never();
    };
    const live = await world.admin.listen();
    const hears = (text: string) => until(text, () => live.events.some((event) => event.text === text));
    const run = await world.submit({ settings: { ...UNREVIEWED.settings, budget: { usd: 1 } } }, { implement });
    await run.call('implement');
    await run.act('extend', { usd: 5 });

    // Its steps take longer to start than the extension takes to arrive.
    const steered = await world.submit({ settings: { ...UNREVIEWED.settings, tier: 'complex' } });
    await hears('Listening');
    await steered.act('steer', { message: 'Prefer integers' });
    await steered.until('the delivery', ({ steers }) => steers[0].status === 'delivered');
    await hears('Heard');

    extended.open();
    await hears('Past the old limit');
    const edits = await world.admin.trpc.runs.diff.query({ id: run.id, to: 'worktree' });
    expect(fields(edits.files, 'path')).toEqual(['implement-1.txt']);
    await run.act('stop');
    const stopped = await run.reach('stopped');
    expect([...fields(stopped.steps, 'exit'), stopped.usage.usd]).toEqual(['stopped', 1.5]);
    expect(world.repo.changed('main', stopped.branch)).toEqual(['implement-1.txt']);

    const { branch } = await steered.get();
    expect((await world.cli(['shutdown'])).code).toBe(0);
    await world.server.ended();
    expect(world.repo.git('show', `${branch}:steer.json`)).toContain('Prefer integers');
  });

  test('keeps to slots, moves runs off a drained worker, and takes the work of one that leaves', async ({
    world,
    fleet,
    expect,
  }) => {
    const [first] = await fleet.start({ first: ['--slots', '1'] });
    const drained = latch();
    const implement = (call: AgentCall) => drained.opened.then(call.change);
    const rework = (call: AgentCall) => (call.nth === 1 ? call.change().then(never) : call.change());
    const review = (call: AgentCall) => (call.nth === 1 ? call.objection() : call.approval());
    const run = await world.submit({ settings: { review: { policy: 'diff_only' } } }, { implement, rework, review });
    await run.call('implement');

    const waiting = await world.submit(UNREVIEWED);
    await until('a step to wait', async () => (await fleet.view()).waiting === 1);
    await waiting.act('stop');
    await waiting.reach('stopped');

    expect((await world.cli(['workers', 'drain', 'first'])).stdout).toMatch(/first .* draining +1 of 1/);
    const second = await fleet.add('second');
    drained.open();
    await fleet.untilStatus('first', 'drained');
    await until('the rework', () => existsSync(join(second.worktree(run.id), 'rework-1.txt')));

    await world.admin.trpc.workers.drain.mutate({ name: 'first', draining: false });
    second.signal('SIGTERM');
    expect(await second.ended()).toBe(0);
    const { head, steps } = await run.reach('ready');
    expect(run.calls().map(fleet.workerOf)).toEqual([first, second, second, first, first]);
    expect(fields(steps, 'exit')).toEqual(['completed', 'completed', 'interrupted', 'completed', 'completed']);
    expect(world.repo.changed('main', head)).toEqual(['implement-1.txt', 'rework-1.txt', 'rework-2.txt']);
  });

  test('never moves a branch that the user has moved or has checked out', async ({ world, fleet, expect }) => {
    await fleet.start({ only: [] });
    const { repo } = world;
    const implement = async (call: AgentCall) => {
      await call.change();
      repo.git('switch', '--quiet', (await world.run(call.runId).get()).branch);
    };
    const rework = async (call: AgentCall) => {
      await call.change();
      repo.git('switch', '--quiet', (await world.run(call.runId).get()).branch);
      repo.commit({ 'mine.txt': 'mine\n' });
      repo.git('switch', '--quiet', 'main');
    };
    const run = await world.submit(UNREVIEWED, { implement, rework });
    await run.reach('commit_failed');
    expect(repo.git('status', '--porcelain')).toBe('');
    repo.git('switch', '--quiet', 'main');
    await run.act('resume');
    expect(repo.changed('main', (await run.reach('ready')).head)).toEqual(['implement-1.txt']);

    await run.act('revise', { message: 'Once more' });
    await run.reach('commit_failed');
    await run.act('resume');
    const { head } = await run.reach('ready');
    expect(repo.changed('main', head)).toEqual(['implement-1.txt', 'mine.txt']);
    const kept = repo.git('for-each-ref', '--format=%(refname)', 'refs/countersign').split('\n');
    expect(kept.flatMap((ref) => repo.changed('main', ref))).toContain('rework-1.txt');
  });
});

import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RunSettingsLayer } from '@countersign/shared';
import { describe, expect } from 'vitest';
import { type AgentCall, fields, never, type Script, sharedWorld, test, until, writeFiles } from '../support/index.ts';
import { submitPlanned } from '../support/plans.ts';

const world = sharedWorld();
const QUESTION = { status: 'blocked', question: 'Which currency?' };

async function start(script: Script = {}, settings: RunSettingsLayer = {}) {
  const repo = world.newRepo();
  const all = { review: { policy: 'diff_only' }, verify: ['true'], ...settings } satisfies RunSettingsLayer;
  const run = await world.submit({ repo: repo.path, task: 'Export the ledger.', settings: all }, script);
  const worktree = join(world.home, 'worktrees', run.id);
  const view = () => world.admin.trpc.runs.worktree.query({ id: run.id });
  async function takeOver() {
    await run.act('take-over');
    await until('the worktree', async () => (await view()).status === 'present');
  }
  return { repo, run, worktree, view, takeOver, git: (...args: string[]) => repo.git('-C', worktree, ...args) };
}

describe.concurrent('taking over', () => {
  test('holds a ready run and its dependant, which both go on from what was handed back', async () => {
    const { repo, run, worktree, takeOver } = await start();
    const later = await world.submit(
      { repo: repo.path, after: [run.id] },
      { implement: (call) => call.write('b', 'b') },
    );
    const laterHead = (await later.reach('ready')).head;
    const { head } = await run.get();
    await takeOver();
    for (const action of ['resume', 'archive', 'stop', 'take-over'] as const)
      expect((await run.attempt(action)).body.message).toContain('handed back first');
    expect((await run.attempt('merge', { head })).status).toBe(409);
    expect((await later.attempt('merge', { head: laterHead })).status).toBe(409);

    writeFiles(worktree, { 'mine.txt': 'by hand\n' });
    await run.act('hand-back');
    const again = await run.reach('ready');
    expect(again.verification).toEqual({ head: again.head, status: 'passed' });
    expect([run.calls('review').at(-1)?.head, run.calls('rework')]).toEqual([again.head, []]);
    expect(repo.git('log', '-1', '--format=%B', again.head)).toMatch(
      /Edit by hand.*Run: \w+\nCountersign-Operator: admin/s,
    );
    const mended = await later.until('the new work', (now) => now.state === 'ready' && now.head !== laterHead);
    expect(repo.read(mended.head, 'mine.txt')).toBe('by hand');
  });

  test.for([false, true])('ends a writer at work, who goes on unless finished is %s', async (finished) => {
    const implement = (call: AgentCall) => (call.nth === 1 ? call.change().then(never) : 'It was all there.');
    const { repo, run, worktree } = await start({ implement });
    await until('a file', () => existsSync(join(worktree, 'implement-1.txt')));
    const { stdout } = await world.cli(['take-over', run.id]);
    expect([stdout, run.calls()[0].alive]).toEqual([expect.stringContaining(`Worktree ${worktree}`), false]);
    writeFiles(worktree, { 'mine.txt': 'by hand\n' });
    await run.act('hand-back', { finished });
    const { head, base } = await run.reach('ready');
    expect(repo.changed(base, head)).toEqual(['implement-1.txt', 'mine.txt']);
    const told = run.calls('implement').map(({ brief }) => /An operator has had this worktree.*by hand/s.test(brief));
    expect(told).toEqual(finished ? [false] : [false, true]);
  });

  test('keeps the change of a run whose branch a person has merged meanwhile', async () => {
    const { repo, run, takeOver, git } = await start();
    const { branch } = await run.reach('ready');
    await takeOver();
    const moved = repo.commit({ 'moved.txt': '' });
    git('merge', '--no-edit', 'main');
    repo.git('merge', '--ff-only', branch);
    await run.act('hand-back');
    const { base, head } = await run.until('its verdict', ({ state }) => state === 'ready' || state === 'merged');
    expect([base, repo.changed(base, head)]).toEqual([moved, ['implement-1.txt']]);
  });

  test('commits nothing that the guard refuses, or from another branch', async () => {
    const { repo, run, worktree, takeOver, git } = await start({
      fix: (call) => call.sh('rm key.txt').then(() => 'Gone.'),
    });
    await run.reach('ready');
    await takeOver();
    writeFiles(worktree, { 'mine.txt': 'by hand\n', 'key.txt': `ghp_${'aB3dE5gH7jK9'.repeat(3)}\n` });
    git('switch', '--quiet', '--create', 'aside');
    await run.act('hand-back');
    expect((await run.reach('commit_failed')).evidence).toContain('is on aside');
    git('switch', '--quiet', '-');
    await run.act('resume');
    const { head } = await run.reach('ready');
    expect((await run.call('fix')).brief).toContain('key.txt');
    expect([repo.read(head, 'mine.txt'), repo.git('log', '--all', '--', 'key.txt')]).toEqual(['by hand', '']);
  });

  test("keeps a person's changes to a planned task's tests, and takes the message as the answer", async () => {
    const run = await submitPlanned(world, { implement: () => QUESTION, rework: (call) => call.write('T-1.txt', 'x') });
    await run.reach('agent_blocked');
    await run.act('take-over');
    writeFiles(join(world.home, 'worktrees', run.id), { 'T-1.test.sh': 'test -s T-1.txt\n' });
    await run.act('hand-back', { message: 'Euros.' });
    const { head, revisions } = await run.reach('ready');
    expect(world.repo.read(head, 'T-1.test.sh')).toBe('test -s T-1.txt');
    expect(revisions).toMatchObject([{ question: 'Which currency?', message: 'Euros.' }]);
  });
});

describe.concurrent('a follow-up', () => {
  test("to a merged run starts with its work, and its agents know the earlier run's task and files", async () => {
    const { repo, run } = await start({}, { deliver: 'merge', merge: { strategy: 'squash', deleteBranch: true } });
    expect((await run.attempt('follow-up', { message: 'Too soon.' })).status).toBe(409);
    await run.until('its clean-up', ({ branchDeleted }) => branchDeleted);
    expect((await world.cli(['open', run.id])).stderr).toContain('Its work is on main');
    const body = { message: 'Also as JSON.', requestId: 'once' };
    const next = world.run((await run.act('follow-up', body)).id);
    expect((await run.act('follow-up', body)).id).toBe(next.id);
    const merged = await next.reach('merged');
    expect(merged).toMatchObject({
      title: 'Also as JSON.',
      followsUp: { id: run.id },
      base: (await run.get()).landedAs,
    });
    for (const { brief } of next.calls())
      expect(brief).toMatch(/Also as JSON.*was merged.*the ledger.*implement-1\.txt/s);
    expect(repo.read('main', 'implement-1.txt')).toContain(next.id);
  });

  test('to a rejected run starts without its work and knows why, as does a rerun of it', async () => {
    const { run } = await start();
    const { base } = await run.reach('ready');
    await run.act('reject', { reason: 'Far too slow.' });
    const next = world.run((await run.act('follow-up', { message: 'Stream it.' })).id);
    expect((await next.reach('ready')).base).toBe(base);
    const again = world.run((await next.act('rerun')).id);
    for (const each of [next, again])
      expect((await each.call('implement')).brief).toMatch(/was rejected.*Far too slow/s);
  });
});

test('a supervising agent answers only an open question, in its own repositories, and unlocks no tests', async () => {
  const run = await submitPlanned(world, { implement: () => QUESTION, rework: (call) => call.write('T-1.txt', 'x') });
  const { version } = await run.reach('agent_blocked');
  async function agent(name: string, repo: string) {
    const { token } = await world.admin.trpc.tokens.create.mutate({ name, role: 'mcp', repos: [repo] });
    const client = world.client({ authorization: `Bearer ${token}` });
    return async (seen?: number) =>
      (await client.rest('POST', `/runs/${run.id}/answer`, { message: 'Euros.', seen })).status;
  }
  const [own, foreign] = [await agent('supervisor', world.repo.path), await agent('stranger', world.newRepo().path)];
  expect([await foreign(), await own(1), await own(version), await own()]).toEqual([403, 409, 200, 409]);
  const { plan } = await run.reach('ready');
  expect(fields(await run.events('operator_action'), 'action', 'by')).toEqual(['answer supervisor']);
  expect(plan?.tasks[0].notes).toEqual([]);
  expect(run.calls('review').at(-1)?.brief).toMatch(/cannot change the task.*Euros/s);
});

test('the command line shows the spec before a plan is approved, and as it is', async () => {
  const run = await submitPlanned(world, {}, { plan: { approval: 'required' } });
  const hash = (await run.reach('plan_approval')).plan?.hash ?? '';
  for (const args of [['show'], ['approve-plan', '--hash', hash]])
    expect((await world.cli([...args, run.id])).stdout).toMatch(
      /│ The pieces are made\..*Every piece exists.*Make piece 1/s,
    );
});

test('nobody is sent into a worktree during its first setup, which would take their edits for its own', async () => {
  const [began, may] = ['setup-began', 'setup-may-end'].map((name) => world.scratch(name));
  const setup = [`touch ${began}; until test -e ${may}; do sleep 0.05; done`];
  const { run, worktree, view } = await start({ implement: never }, { setup });
  await until('the setup', () => existsSync(began));
  expect(await view()).toMatchObject({ status: 'in_use', path: null });
  expect((await world.cli(['open', run.id])).stderr).toContain('is being set up');
  writeFileSync(may, '');
  await run.call('implement');
  expect(await view()).toMatchObject({ status: 'in_use', path: worktree });
  await run.act('stop');
});

test('open restores a freed worktree with its setup, and pruning spares one that is taken over', async () => {
  const { run, worktree, takeOver } = await start({}, { setup: ['touch installed'] });
  const { head } = await run.reach('ready');
  await run.act('archive');
  await run.until('the release', ({ actions }) => actions.includes('take-over'));
  expect(existsSync(worktree)).toBe(false);
  const opened = await world.cli(['open', run.id, '--editor', 'ls']);
  expect(opened.stdout).toMatch(new RegExp(`^${worktree}\n.*implement-1.txt\ninstalled\n`, 's'));
  expect(await run.get()).toMatchObject({ state: 'ready', archived: true, head });

  const prune = () => world.cli(['prune', '--worktrees', '1ms']);
  await prune();
  expect(existsSync(worktree)).toBe(false);
  await takeOver();
  await run.act('reject');
  await world.server.restart();
  await prune();
  expect(existsSync(join(worktree, 'installed'))).toBe(true);
  await run.act('hand-back');
  await prune();
  expect(existsSync(worktree)).toBe(false);
});

import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { type Script, sharedWorld, test, until, writeFiles } from '../support/index.ts';

const world = sharedWorld();
const review = { policy: 'diff_only' } as const;

describe.concurrent('checks see the commit', () => {
  test('so the fixer is told of a source file that git ignores', async () => {
    const repo = world.newRepo({ '.gitignore': 'lib/\n' });
    const run = await world.submit(
      { repo: repo.path, settings: { review, verify: ['cat src/lib/helper.js'] } },
      {
        implement: (call) => call.write('src/lib/helper.js', 'helps\n').then(call.change),
        fix: (call) => call.write('.gitignore', '/lib/\n'),
      },
    );
    const { head } = await run.reach('ready');
    expect(run.calls('fix')[0].brief).toContain('src/lib/helper.js: git ignores it, by "lib/" in .gitignore');
    expect(repo.changed('main', head)).toContain('src/lib/helper.js');
  });

  test("and a tree that failed the merge queue's check does not land, though it would pass another try", async () => {
    const repo = world.newRepo();
    const tries = world.scratch('tries-of-the-merge');
    const verify = [`test ! -e moved.txt || { echo >> ${tries}; test $(wc -l < ${tries}) -gt 2; }`];
    const script: Script = {
      implement: (call) => call.change().then(() => void repo.commit({ 'moved.txt': 'on\n' })),
    };
    const run = await world.submit({ repo: repo.path, settings: { review, verify, deliver: 'merge' } }, script);
    await run.reach('merged');
    expect(run.calls('fix')[0].brief).toContain('in the merge queue');
    expect(repo.git('ls-tree', '--name-only', 'main')).toContain('fix-1.txt');
  });

  test("and the run warns of a variable that leads into the user's checkout", async () => {
    const repo = world.newRepo();
    const run = await world.submit({ repo: repo.path, settings: { review, env: { PYTHONPATH: repo.path } } });
    expect((await run.reach('ready')).warnings.join()).toContain(`PYTHONPATH (${repo.path})`);
  });
});

describe.concurrent('a commit that a person makes in the worktree is checked and reviewed', () => {
  function commitByHand(repo, runId: string) {
    const worktree = join(world.home, 'worktrees', runId);
    writeFiles(worktree, { 'README.md': 'By hand\n' });
    repo.git('-C', worktree, 'commit', '-qam', 'By hand');
    return repo.git('-C', worktree, 'rev-parse', 'HEAD');
  }

  test('if it comes during the checks', async () => {
    const repo = world.newRepo();
    const [began, may] = ['check-began', 'check-may-end'].map((name) => world.scratch(name));
    const verify = [`touch ${began}; until test -e ${may}; do sleep 0.05; done`];
    const run = await world.submit({ repo: repo.path, settings: { review, verify } });
    await until('the check', () => existsSync(began));
    const byHand = commitByHand(repo, run.id);
    writeFileSync(may, '');
    expect((await run.reach('ready')).head).toBe(byHand);
    expect(run.calls('review').map(({ head }) => head)).toEqual([byHand]);
  });

  test('if it comes during the last review', async () => {
    const repo = world.newRepo();
    let byHand: string;
    const script: Script = {
      review(call) {
        byHand ??= commitByHand(repo, call.runId);
        return call.approval();
      },
    };
    const run = await world.submit({ repo: repo.path, settings: { review, verify: ['true'] } }, script);
    const { head, retries } = await run.reach('ready');
    expect([head, retries]).toEqual([byHand, []]);
    expect(run.calls('review').map((call) => call.head === byHand)).toEqual([false, true]);
    expect((await run.events('state_change')).filter(({ to }) => to === 'ready')).toHaveLength(1);
  });
});

test('prune removes the clean checkouts and saved installs that are due', async ({ world }) => {
  await world.start();
  const settings = { review: { ...review, approval: 'required' as const }, setup: ['cargo fetch'] };
  writeFiles(world.folder, { 'tools/cargo': '#!/bin/sh\n' });
  const env = { PATH: `${join(world.folder, 'tools')}:${world.env.PATH}` };
  const run = await world.submit({ settings: { ...settings, env } });
  await run.reach('approval_required');
  const kept = () => ['checkouts', 'installs'].flatMap((name) => readdirSync(join(world.home, name)));
  const { prune } = world.admin.trpc.machine;
  expect((await prune.mutate({})).checkouts).toBe(0);
  expect([(await prune.mutate({ worktrees: '1ms', dryRun: true })).checkouts, kept().length]).toEqual([2, 2]);
  expect((await world.cli(['prune', '--worktrees', '1ms'])).stdout).toContain('saved installs: 2');
  expect([kept(), world.repo.git('worktree', 'list')]).toEqual([[], expect.not.stringContaining('detached')]);
});

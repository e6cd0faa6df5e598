import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RunSettingsLayer } from '@countersign/shared';
import { describe, expect } from 'vitest';
import { type AgentCall, fields, latch, sharedWorld, test, until, type World, writeFiles } from '../support/index.ts';
import { addRemote } from '../support/remote.ts';
import type { Repository } from '../support/repository.ts';
import { killRunner } from '../support/runner-process.ts';
import type { TestRun } from '../support/test-run.ts';

const world = sharedWorld();

const CHECKED = { review: { policy: 'diff_only' }, verify: ['true'] } satisfies RunSettingsLayer;

const runs =
  (script: string, commitMessage?: string) =>
  (call: AgentCall): Promise<object> =>
    call.sh(script).then(() => ({ status: 'done', commitMessage }));

async function merge(...ready: TestRun[]) {
  for (const run of ready) await run.act('merge', { head: (await run.get()).head });
}

/** Shell code that waits while the gate is closed. */
function gate(where: World, name: string) {
  const [closed, reached] = ['closed', 'reached'].map((state) => where.scratch(`${name}-${state}`));
  return {
    code: `while test -e ${closed}; do touch ${reached}; sleep 0.05; done`,
    close: () => writeFileSync(closed, ''),
    reached: () => until(name, () => existsSync(reached)),
    open: () => rmSync(closed),
  };
}

/** Merges the runs behind one that is held in its check and then rejected, so that they form one group. */
async function mergeTogether([decoy, ...group]: TestRun[], repo: Repository, check: ReturnType<typeof gate>) {
  await Promise.all([decoy, ...group].map((run) => run.reach('ready')));
  repo.commit({ 'moved.txt': '' });
  check.close();
  await merge(decoy);
  await check.reached();
  await merge(...group);
  for (const run of group) await run.until('its place', ({ detail }) => detail?.includes('behind'));
  await decoy.act('reject');
}

const subjects = (repo: Repository) => repo.git('log', '--first-parent', '--reverse', '--format=%s').split('\n');
const queueOf = async ({ path }: Repository) =>
  (await world.admin.trpc.runs.mergeQueues.query()).queues.find(({ repo }) => repo.startsWith(path));

describe.concurrent('the merge queue', () => {
  test('shows the group that it checks, finds the later of two runs that clash, and lands the others', async () => {
    const [repo, check, fixing] = [world.newRepo(), gate(world, 'group'), latch()];
    const settings = { ...CHECKED, verify: [`${check.code}; ! ls left right || { echo Both sides; false; }`] };
    const fix = (call: AgentCall) => fixing.opened.then(() => call.sh('mv right middle'));
    const all = await Promise.all(
      ['decoy', 'left', 'right', 'other'].map((title) =>
        world.submit({ repo: repo.path, title, settings }, { implement: runs(`touch ${title}`), fix }),
      ),
    );
    const [, left, right, other] = all;
    await mergeTogether(all, repo, check);
    await other.until('its group', ({ detail }) => detail === 'In the merge queue, being checked with 2 other runs.');
    expect((await world.cli(['queue'])).stdout).toMatch(/1 .*Checking +left.*\n2 .*Checking +right.*\n3 .*other/);
    check.open();

    await Promise.all([left, other].map((run) => run.reach('merged')));
    expect((await right.call('fix')).brief).toContain('Both sides');
    expect((await queueOf(repo))?.left).toContainEqual(
      expect.objectContaining({ id: right.id, reason: 'checks_failed' }),
    );
    fixing.open();
    await right.reach('merged');
    expect(repo.git('ls-tree', '--name-only', 'main')).toBe('README.md\nleft\nmiddle\nmoved.txt\nother');
  });

  test('keeps the turn of a run that resolves a conflict, and lets runs on other files go ahead', async () => {
    const [repo, resolving] = [world.newRepo(), latch()];
    const resolve_conflict = (call: AgentCall) =>
      resolving.opened.then(() => call.sh("sed -i -E '/^[<|=>]{7}/d' README.md"));
    const [first, second, apart] = await Promise.all(
      ['echo first >> README.md', 'echo second >> README.md', 'touch apart'].map((script) =>
        world.submit({ repo: repo.path, settings: CHECKED }, { implement: runs(script), resolve_conflict }),
      ),
    );
    await Promise.all([first, second, apart].map((run) => run.reach('ready')));
    repo.commit({ 'README.md': 'By hand\n' });
    await merge(first);
    await first.call('resolve_conflict');
    await merge(second, apart);
    await apart.reach('merged');
    expect(fields((await queueOf(repo))?.runs ?? [], 'status')).toEqual(['resolving', 'waiting']);
    resolving.open();
    await second.reach('merged');
    expect([first, second].map((run) => run.calls('resolve_conflict').length)).toEqual([1, 1]);
  });

  test("squashes a stack into one commit for each run, in its writer's words", async () => {
    const repo = world.newRepo();
    const settings = { ...CHECKED, merge: { strategy: 'squash' }, commit: { signOff: true } } as const;
    const stack: TestRun[] = [];
    for (const word of ['one', 'two', 'three']) {
      const request = { repo: repo.path, settings, after: stack.slice(-1).map(({ id }) => id) };
      stack.push(await world.submit(request, { implement: runs(`echo ${word} > README.md`, `Say ${word}\n\nWhy.`) }));
    }
    const [one, two, three] = stack;
    const { head } = await three.reach('ready');
    await merge(two);
    await two.reach('merged');
    expect((await one.get()).state).toBe('merged');
    await merge(three);
    expect(await three.reach('merged')).toMatchObject({ head, landedAs: repo.git('rev-parse', 'main') });
    expect(subjects(repo).slice(1)).toEqual(['Say one', 'Say two', 'Say three']);
    expect(repo.git('log', '-1', '--format=%b')).toMatch(/^Why\.\n\nCountersign-Run: \w+\n(.+\n)+Signed-off-by: /);
  });

  test('lands no work inside a later run that a person has paused, stopped, amended or dropped', async () => {
    const [repo, check] = [world.newRepo(), gate(world, 'held')];
    const settings = { review: { policy: 'off' }, verify: [check.code], merge: { strategy: 'squash' } } as const;
    const submit = (script: string, after: string[] = []) =>
      world.submit({ repo: repo.path, settings, after }, { implement: runs(script, script) });
    const first = await submit('touch a stub unwanted');
    const second = await submit('rm stub', [first.id]);
    await second.reach('ready');
    const before = repo.commit({ moved: '' });
    check.close();
    await merge(first, second);
    await check.reached();
    await first.act('pause');
    expect((await second.reach('dependency')).detail).toContain('which was paused');
    await first.act('stop');
    await second.until('word of the stop', ({ detail }) => detail?.includes('which was stopped'));
    check.open();

    const worktree = join(world.home, 'worktrees', first.id);
    repo.git('-C', worktree, 'rm', 'unwanted');
    repo.git('-C', worktree, 'commit', '--amend', '--no-edit');
    await first.reach('stopped');
    await first.act('resume');
    const { head } = await second.reach('ready');
    expect(repo.git('ls-tree', '--name-only', head)).toBe('README.md\na');

    await merge(first);
    const { landedAs } = await first.reach('merged');
    // It starts from the squashed commit, and from work that was built on the head before that.
    const third = await submit('touch c', [second.id]);
    expect(repo.git('ls-tree', '--name-only', (await third.reach('ready')).head)).toBe('README.md\na\nc\nmoved');

    repo.git('reset', '--hard', before);
    // It is refused if the watch has seen the reset already.
    await second.attempt('merge', { head });
    expect((await second.reach('dependency_rejected')).detail).toContain('is no longer on main');
    repo.commit({ pulled: '' });
    repo.git('cherry-pick', landedAs);
    await second.attempt('resume');
    await second.attempt('merge', { head });
    await second.reach('merged');
    expect(repo.changed('main~', 'main')).toEqual(['stub']);
  });

  test('refuses actions while it pushes a group, and lands each run once though the runner dies', async ({ world }) => {
    await world.start();
    const [{ repo }, remote, check, push] = [world, addRemote(world), gate(world, 'check'), gate(world, 'push')];
    remote.hook('post-receive', push.code);
    repo.git('config', 'core.hooksPath', 'untracked');
    writeFiles(repo.path, { '.git/info/exclude': 'untracked', 'untracked/pre-push': '#!/bin/sh' });
    push.close();
    const settings = { ...CHECKED, verify: [check.code], merge: { strategy: 'squash', push: true } } as const;
    const all = await Promise.all(
      ['decoy', 'a', 'b'].map((name) => world.submit({ settings }, { implement: runs(`touch ${name}`, name) })),
    );
    const [, a, b] = all;
    await mergeTogether(all, repo, check);
    check.open();
    await push.reached();
    for (const run of [a, b]) expect((await run.attempt('reject')).status).toBe(409);
    await world.server.kill();
    await killRunner(world);
    await world.server.start();
    const { landedAs } = await b.reach('merged');
    expect([remote.git('rev-parse', 'main'), repo.git('rev-parse', 'main')]).toEqual([landedAs, landedAs]);
    expect([subjects(repo).slice(2), (await a.get()).state]).toEqual([['a', 'b'], 'merged']);
    for (const run of [a, b])
      expect((await run.get()).warnings.filter((text) => text.includes('pre-push did not run'))).toHaveLength(1);
  });
});

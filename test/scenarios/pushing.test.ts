import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { fields, test, until, writeFiles } from '../support/index.ts';
import { addRemote } from '../support/remote.ts';

const settings = { deliver: 'push', review: { policy: 'off' } } as const;
const SECRET = 'made-up-7c1e94b0a6d2f358';

test("each ready head is pushed, through a kill and a hook's refusal, but never over another's commit", async ({
  world,
}) => {
  const remote = addRemote(world);
  const [arrived, hold] = [join(world.folder, 'arrived'), join(world.folder, 'hold')];
  writeFiles(world.folder, { hold: '' });
  remote.hook('post-receive', `touch ${arrived}; while [ -e ${hold} ]; do sleep 0.05; done`);
  await world.start();
  const run = await world.submit({ settings });
  await until('the push', () => existsSync(arrived));
  await world.server.restart();
  rmSync(hold);
  const { base, branch, head: first } = await run.reach('ready');
  expect([remote.git('rev-parse', branch), remote.git('rev-parse', 'main')]).toEqual([first, base]);

  const link = 'https://git.example/ledger/-/merge_requests/new';
  remote.hook('post-receive', `printf 'To create a merge request, visit:\\n  ${link}\\n'`);
  writeFiles(world.repo.path, { '.git/hooks/pre-push': '#!/bin/sh\ntest -e fix-1.txt\n' });
  await run.act('revise', { message: 'Round half up' });
  const { head, pushed } = await run.reach('ready');
  expect(fields(run.calls(), 'role')).toEqual(['implement', 'rework', 'fix']);
  expect(pushed).toEqual({ remote: 'origin', head, link });
  expect(remote.git('rev-parse', branch, `${branch}^`)).toBe(`${head}\n${first}`);
  expect((await world.cli(['show', run.id])).stdout).toContain(link);

  const theirs = remote.git('commit-tree', '-p', head, '-m', 'By hand', `${head}^{tree}`);
  remote.git('update-ref', `refs/heads/${branch}`, theirs);
  await run.act('revise', { message: 'And once more' });
  expect((await run.reach('delivery_failed')).detail).toContain(`has the commit ${theirs.slice(0, 7)}`);
  expect(remote.git('rev-parse', branch)).toBe(theirs);
});

test('no secret is pushed with the base or quoted from a refusal, and a push that hangs can be stopped', async ({
  world,
}) => {
  world.env.DEPLOY_TOKEN = SECRET;
  await world.start();
  await expect(world.submit({ settings })).rejects.toThrow('has no remote to push to');
  const remote = addRemote(world);
  world.repo.git('fetch', '--quiet', 'origin');
  world.repo.git('branch', '--track', 'topic', 'origin/main');
  const fromTopic = world.submit({ base: 'topic', settings: { merge: { push: true } } });
  await expect(fromTopic).rejects.toThrow('topic follows origin/main');
  world.repo.commit({ 'deploy.txt': SECRET });
  const run = await world.submit({ settings });
  expect((await run.reach('delivery_failed')).detail).toMatch(/commits of main .* deploy.txt holds a secret/);
  expect(remote.git('branch', '--list', 'countersign/*')).toBe('');

  world.repo.git('push', '--quiet', 'origin', 'main');
  remote.hook('pre-receive', 'echo "$DEPLOY_TOKEN may not push here"; exit 1');
  await run.act('resume');
  expect((await run.reach('delivery_failed')).detail).toContain('remote: [redacted] may not push here');

  const arrived = join(world.folder, 'arrived');
  remote.hook('pre-receive', `touch ${arrived}; sleep 60`);
  await run.act('resume');
  await until('the push', () => existsSync(arrived));
  await run.act('stop');
  expect((await run.reach('stopped')).pushed).toBeNull();
});

test.for(['merge', 'squash'] as const)(
  'a run does not land on a remote that has reverted the %s of the run that it comes after',
  async (strategy, { world }) => {
    const [{ repo }, remote] = [world, addRemote(world)];
    await world.start();
    const landing = { settings: { review: { policy: 'off' }, merge: { strategy, push: true } } } as const;
    const first = await world.submit(landing, { implement: (call) => call.write('first.txt', 'first\n') });
    const second = await world.submit(
      { ...landing, after: [first.id] },
      { implement: (call) => call.write('second.txt', 'second\n') },
    );
    const { head } = await second.reach('ready');
    await first.act('merge', { head: (await first.get()).head });
    const { landedAs } = await first.reach('merged');
    const revertOnRemote = (commit: string) => {
      repo.git('switch', '--quiet', '--detach', commit);
      repo.git('revert', '--no-edit', commit);
      repo.git('push', '--quiet', 'origin', 'HEAD:main');
      repo.git('switch', '--quiet', 'main');
      return remote.git('rev-parse', 'main');
    };

    const revert = revertOnRemote(landedAs);
    await second.act('merge', { head });
    const { detail } = await second.until('a question', ({ state }) => ['needs_operator', 'merged'].includes(state));
    expect(detail).toContain(`${first.id}, which ${revert.slice(0, 7)}`);
    expect([remote.git('rev-parse', 'main'), repo.git('rev-parse', 'main')]).toEqual([revert, landedAs]);

    revertOnRemote(revert);
    await second.act('resume');
    await second.attempt('merge', { head });
    await second.reach('merged');
    expect(remote.git('ls-tree', '--name-only', 'main')).toMatch(/first\.txt.*second\.txt/s);
  },
);

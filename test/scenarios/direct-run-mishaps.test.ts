import { rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { type AgentCall, fields, sharedWorld } from '../support/index.ts';

const world = sharedWorld();
/** In the sandbox, git's own folder is read-only. */
const unconfined = sharedWorld({ sandbox: 'off' });
const UNREVIEWED = { review: { policy: 'off' } } as const;
const ONE_LENS = { review: { policy: 'diff_only' } } as const;
const GIT = 'git -c user.name=Agent -c user.email=agent@example.invalid';

const doing = (command: string) => async (call: AgentCall) => {
  expect(await call.sh(command)).toMatchObject({ status: 0 });
};
const objectsOnce = (call: AgentCall) => (call.nth === 1 ? call.objection() : call.approval());

describe.concurrent('a writer that uses git badly', () => {
  test('cannot put a copied file into the history', async () => {
    const repo = unconfined.newRepo();
    repo.write({ '.env': 'KEY=local\n' });
    const implement = doing(`echo a > a.txt && git add --all --force && ${GIT} commit -qm Everything`);
    const run = await unconfined.submit(
      { repo: repo.path, settings: { ...UNREVIEWED, copy: ['.env'] } },
      { implement },
    );
    const { head } = await run.reach('ready');
    expect(repo.git('log', '--name-only', '--format=', `main..${head}`).split('\n').filter(Boolean)).toEqual(['a.txt']);
  });

  test.for([
    ['leaves a lock behind', 'echo a > a.txt && touch "$(git rev-parse --git-path index.lock)"'],
    ['detaches HEAD', `git switch -q --detach && echo a > a.txt && git add . && ${GIT} commit -qm Mine`],
    ['rewrites the base commit', `echo a > a.txt && git add . && ${GIT} commit -q --amend -m Rewritten`],
    [
      'hides a change from git',
      'echo a > a.txt && git add . && git update-index --assume-unchanged a.txt && echo b > a.txt',
    ],
  ])('and %s has its work committed on top of the base, as it was checked', async ([, command]) => {
    const repo = unconfined.newRepo();
    const settings = { ...UNREVIEWED, verify: ['git show HEAD:a.txt | diff - a.txt'], fixAttempts: 0 };
    const run = await unconfined.submit({ repo: repo.path, settings }, { implement: doing(command) });
    const { base, head, branch } = await run.reach('ready');
    expect([repo.git('rev-parse', branch), repo.git('merge-base', base, head)]).toEqual([head, base]);
    expect(repo.changed(base, head)).toEqual(['a.txt']);
  });
});

describe.concurrent("what is not the writer's work", () => {
  test('what setup leaves is neither committed nor taken for a change', async () => {
    const repo = world.newRepo({ 'package-lock.json': '{}\n' });
    const settings = {
      ...UNREVIEWED,
      setup: ['mkdir -p node_modules && touch node_modules/x && echo >> package-lock.json'],
    };
    const run = await world.submit({ repo: repo.path, settings }, { implement: () => 'Nothing to do.' });
    await run.reach('no_change');
    await run.act('reconfigure', { settings: { verify: ['test -e node_modules/x'], fixAttempts: 0 } });
    await run.act('revise', { message: 'Do it anyway' });
    expect(repo.changed('main', (await run.reach('ready')).head)).toEqual(['rework-1.txt']);
  });

  test("a reviewer's scratch file does not ride along with the rework", async () => {
    const review = (call: AgentCall) => call.write('scratch.txt', 'notes').then(() => objectsOnce(call));
    const run = await world.submit({ settings: ONE_LENS }, { review });
    expect(world.repo.changed('main', (await run.reach('ready')).head)).toEqual(['implement-1.txt', 'rework-1.txt']);
  });

  test('a reviewer that commits is undone, and has given no verdict', async () => {
    const commits = doing(`${GIT} commit -q --allow-empty -m Mine`);
    const review = async (call: AgentCall) => {
      if (call.nth === 1) await commits(call);
      return call.approval();
    };
    const run = await unconfined.submit({ settings: ONE_LENS }, { review });
    const { head, branch, reviews } = await run.reach('ready');
    expect([reviews.length, run.calls('review').length]).toEqual([1, 2]);
    expect([head, unconfined.repo.git('rev-parse', branch)]).toEqual(fields(run.calls('review'), 'head'));
  });

  test('a commit made by a check is not what becomes ready', async () => {
    const verify = [`echo x > generated.txt && git add . && ${GIT} commit -qm Generated`];
    const { head, branch } = await (await unconfined.submit({ settings: { ...ONE_LENS, verify } })).reach('ready');
    expect([unconfined.repo.git('rev-parse', branch), ...unconfined.repo.changed('main', head)]).toEqual([
      head,
      'implement-1.txt',
    ]);
  });
});

describe.concurrent('while a run rests', () => {
  test('a commit by hand voids the clearance of the old head, and is reviewed', async () => {
    const run = await world.submit({ settings: { review: { policy: 'diff_only', approval: 'required' } } });
    const seen = await run.reach('approval_required');
    world.repo.git('-C', run.calls()[0].cwd, 'commit', '--quiet', '--allow-empty', '--message', 'By hand');
    expect((await run.attempt('clear', { head: seen.head, reason: 'As I saw it' })).status).toBe(409);
    await run.call('review', 2);
    const { head, reviews } = await run.reach('approval_required');
    expect(fields(reviews, 'head')).toEqual([seen.head, world.repo.git('rev-parse', seen.branch)]);
    expect(head).not.toBe(seen.head);
  });

  test.for(['deleted', 'archived'])('a worktree that is %s is made again for a revision', async (fate) => {
    const repo = world.newRepo({ '.gitignore': 'installed\n' });
    const settings = { ...UNREVIEWED, setup: ['touch installed'], verify: ['test -e installed'], fixAttempts: 0 };
    const run = await world.submit({ repo: repo.path, settings });
    await run.reach('ready');
    if (fate === 'deleted') rmSync(run.calls()[0].cwd, { recursive: true });
    else await run.act('archive');
    await run.until('revise to be possible', ({ actions }) => actions.includes('revise'));
    await run.act('revise', { message: 'One more thing' });
    expect(repo.changed('main', (await run.reach('ready')).head)).toEqual(['implement-1.txt', 'rework-1.txt']);
  });
});

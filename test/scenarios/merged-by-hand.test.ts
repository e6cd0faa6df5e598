import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { type AgentCall, test, until, type World, writeFiles } from '../support/index.ts';

const settings = { review: { policy: 'off' }, merge: { strategy: 'squash', deleteBranch: true } } as const;
const writes = (file: string, text: string) => ({ implement: (call: AgentCall) => call.write(file, text) });
const worktreeOf = (world: World, id: string) => join(world.home, 'worktrees', id);

test("a change that is squashed by hand ends its run, and a merged run's branch goes once nobody needs it", async ({
  world,
}) => {
  await world.start();
  const { repo } = world;
  const first = await world.submit({ settings }, writes('totals.js', 'floor\n'));
  const second = await world.submit({ settings, after: [first.id] }, writes('totals.js', 'round\n'));
  const edited = await world.submit({ settings }, writes('notes.md', 'notes\n'));
  const reworded = await world.submit({ settings }, writes('help.md', 'help\n'));
  const [a, b, c, d] = await Promise.all([first, second, edited, reworded].map((run) => run.reach('ready')));
  writeFiles(worktreeOf(world, reworded.id), { 'help.md': 'in my words\n' });
  repo.git('-C', worktreeOf(world, reworded.id), 'commit', '--all', '--message', 'Reword');
  const rewordedHead = repo.git('rev-parse', d.branch);
  await first.act('archive');
  repo.git('merge', '--squash', d.branch);
  repo.commit({});
  writeFiles(worktreeOf(world, edited.id), { 'mine.txt': 'not committed\n' });
  repo.git('merge', '--squash', a.branch);
  const squashed = repo.commit({}, 'Squashed by hand');
  repo.git('merge', '--no-edit', c.branch);

  await until('the worktree to be freed', () => !existsSync(worktreeOf(world, reworded.id)));
  expect(await reworded.get()).toMatchObject({ state: 'merged', head: rewordedHead, basis: null });
  expect(await first.get()).toMatchObject({ state: 'merged', landedAs: squashed, head: a.head, branchDeleted: false });
  await until('the warning', async () => (await edited.get()).warnings.some((text) => text.includes('are kept')));
  expect((await second.get()).state).toBe('ready');

  await second.act('merge', { head: b.head });
  for (const run of [first, second, reworded]) await until('the deletion', async () => (await run.get()).branchDeleted);
  expect([second.calls('resolve_conflict'), repo.read('main', 'totals.js')]).toEqual([[], 'round']);
  expect(repo.git('branch', '--format=%(refname:short)').split('\n').sort()).toEqual([c.branch, 'main'].sort());
  expect(existsSync(join(worktreeOf(world, edited.id), 'mine.txt'))).toBe(true);

  repo.git('reflog', 'expire', '--expire=now', '--all');
  repo.git('gc', '--quiet', '--prune=now');
  expect((await world.cli(['diff', second.id])).stdout).toContain('+round');
  await second.act('archive');

  // One landing is reset away, and the one after it is put back as another commit.
  const { landedAs } = await second.get();
  repo.git('reset', '--hard', squashed);
  repo.git('cherry-pick', landedAs);
  await world.server.restart();
  await until('word of the reset', async () => (await edited.get()).takenBack);
  expect(await edited.get()).toMatchObject({
    state: 'merged',
    detail: expect.stringContaining('no longer on main'),
  });
  const picked = repo.git('rev-parse', 'main');
  expect(await second.get()).toMatchObject({ landedAs: picked, takenBack: null });

  // A run that would start from a reverted change asks at once, and does not bring it back.
  repo.git('revert', '--no-edit', picked);
  const revertedBy = repo.git('rev-parse', 'main');
  const later = await world.submit({ settings, after: [second.id] });
  expect((await later.reach('dependency_failed')).detail).toContain('is no longer on main');
  expect(await world.admin.trpc.digest.get.query({})).toMatchObject({
    takenBack: [{ id: second.id, takenBack: { revertedBy } }, { id: edited.id }],
    landed: [{ id: first.id }, { id: reworded.id }],
  });
  await later.act('resume');
  const { base, flags } = await later.reach('ready');
  expect([base, flags.map(({ code }) => code)]).toEqual([revertedBy, expect.arrayContaining(['incomplete'])]);
});

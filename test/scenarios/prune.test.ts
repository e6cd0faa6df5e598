import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { type Script, test, until, type World, writeFiles } from '../support/index.ts';

const NOW = { worktrees: '1ms', transcripts: '1ms' };
const talks: Script = { implement: (call) => call.emit({ type: 'text', text: 'Thinking' }).then(call.change) };

async function readyRun(world: World, script = talks, repo = world.repo) {
  const run = await world.submit({ repo: repo.path, settings: { review: { policy: 'diff_only' } } }, script);
  return { run, before: await run.reach('ready'), worktree: join(world.home, 'worktrees', run.id) };
}

test('prune frees what is due, says so in the logs, and leaves the run able to go on', async ({ world }) => {
  await world.start();
  const { run, before, worktree } = await readyRun(world);
  const asking = await world.submit({ settings: { review: { policy: 'diff_only', approval: 'required' } } });
  await asking.reach('approval_required');
  const { prune } = world.admin.trpc.machine;
  expect((await prune.mutate({})).runs).toEqual([]);
  const due = await prune.mutate({ ...NOW, dryRun: true });
  expect([due.runs.map(({ id }) => id), existsSync(worktree)]).toEqual([[run.id], true]);

  const { stdout } = await world.cli(['prune', '--worktrees', '1ms', '--transcripts', '1ms']);
  expect(stdout).toMatch(new RegExp(`Freed:\\s+${run.id} +worktree, \\d transcripts`));
  expect([existsSync(worktree), existsSync(join(world.home, 'worktrees', asking.id))]).toEqual([false, true]);
  expect(await run.get()).toMatchObject({ state: 'ready', archived: false, head: before.head });
  expect((await world.cli(['logs', run.id])).stdout).toMatch(/transcript were pruned on \d{4}-/);

  await run.act('revise', { message: 'Once more' });
  const { head } = await run.until('a new head', (now) => now.state === 'ready' && now.head !== before.head);
  expect(world.repo.changed('main', head)).toContain('implement-1.txt');
});

test('the only copy of some work stays, in the worktree or in a submodule', async ({ world }) => {
  await world.start();
  const outer = world.newRepo();
  outer.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', world.newRepo().path, 'library');
  outer.commit({});
  const [edited, nested, clean] = await Promise.all(
    [world.repo, outer, outer].map((repo) => readyRun(world, talks, repo)),
  );
  writeFiles(edited.worktree, { 'mine.txt': 'unsaved\n' });
  writeFiles(nested.worktree, { 'library/mine.txt': 'unsaved\n' });

  const { runs } = await world.admin.trpc.machine.prune.mutate(NOW);
  expect(Object.fromEntries(runs.map(({ id, kept }) => [id, kept]))).toEqual({
    [edited.run.id]: expect.stringContaining('changes that the run does not know'),
    [nested.run.id]: expect.stringContaining('library: ?? mine.txt'),
    [clean.run.id]: null,
  });
  expect([edited, nested, clean].map(({ worktree }) => existsSync(worktree))).toEqual([true, true, false]);
  expect(await edited.run.get()).toMatchObject({ state: 'ready', head: edited.before.head });
});

test('the setting prunes unasked, and only an admin may ask', async ({ world }) => {
  await world.start();
  const { worktree } = await readyRun(world);
  expect((await (await world.member('ops', 'operator')).rest('POST', '/machine/prune', {})).status).toBe(403);
  world.configure({ retention: { worktrees: '1ms', transcripts: null } });
  await world.server.restart();
  await until('the worktree to go', () => !existsSync(worktree));
});

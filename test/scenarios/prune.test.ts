import { existsSync, readdirSync } from 'node:fs';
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
  const outer = world.newRepo({ '.gitignore': '.env*\n*.log\ndist\nnotes/\nbinaries/\n' });
  const library = world.newRepo({ '.gitignore': '.env\n' });
  outer.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', library.path, 'library');
  outer.commit({});
  const savedDuringCall = ['.env.local', 'trace.log', 'notes/today/query.js'];
  const logs: Script = {
    implement: async (call) => {
      for (const path of savedDuringCall) await call.write(path, 'Perhaps by a person');
      await call.write('binaries/small.js', 'A part of a build');
      writeFiles(call.cwd, { 'binaries/large.js': 'x'.repeat(11_000_000) });
      await call.write('.pytest_cache/.gitignore', '*');
      await call.write('.pytest_cache/README.md', 'A cache');
      return call.change();
    },
  };
  const [edited, nested, clean] = await Promise.all(
    [world.repo, outer, outer].map((repo) => readyRun(world, logs, repo)),
  );
  writeFiles(edited.worktree, { 'mine.txt': 'unsaved\n' });
  writeFiles(nested.worktree, { 'library/mine.txt': 'unsaved\n' });
  const mine = ['.countersign/setup-1/a.js', '.env', 'library/.env', 'notes/plan.md'];
  const made = ['dist/app.js', 'notes/node_modules/dep.js'];
  writeFiles(clean.worktree, Object.fromEntries([...mine, ...made].map((path) => [path, 'unsaved\n'])));

  const { runs } = await world.admin.trpc.machine.prune.mutate(NOW);
  expect(Object.fromEntries(runs.map(({ id, kept }) => [id, kept]))).toEqual({
    [edited.run.id]: expect.stringContaining('changes that the run does not know'),
    [nested.run.id]: expect.stringContaining('library: ?? mine.txt'),
    [clean.run.id]: null,
  });
  expect([edited, nested, clean].map(({ worktree }) => existsSync(worktree))).toEqual([true, true, false]);
  expect(await edited.run.get()).toMatchObject({ state: 'ready', head: edited.before.head });

  const kept = join(world.home, 'kept', clean.run.id);
  const files = readdirSync(kept, { recursive: true }).filter((path) => /\.(js|env|local|md|log)$/.test(String(path)));
  expect([files.sort(), runs.flatMap(({ movedTo }) => movedTo ?? [])]).toEqual([
    [...mine, ...savedDuringCall].sort(),
    [kept],
  ]);
  expect((await clean.run.get()).warnings).toContainEqual(expect.stringContaining(`kept/${clean.run.id}`));
  await world.cli(['open', clean.run.id]);
  writeFiles(clean.worktree, { '.env': 'another\n' });
  await clean.run.act('archive');
  await until('the file to be kept beside the earlier one', () => existsSync(`${kept}-2/.env`));
});

test('the setting prunes unasked, and only an admin may ask', async ({ world }) => {
  await world.start();
  const { worktree } = await readyRun(world);
  expect((await (await world.member('ops', 'operator')).rest('POST', '/machine/prune', {})).status).toBe(403);
  world.configure({ retention: { worktrees: '1ms', transcripts: null } });
  await world.server.restart();
  await until('the worktree to go', () => !existsSync(worktree));
});

test("older runs give up their packages, but not a person's changes to them, and get them back", async ({ world }) => {
  await world.start({ concurrency: 1 });
  const repo = world.newRepo({ '.gitignore': 'node_modules\nreport\n' });
  const setup = ['mkdir -p node_modules/dep report; touch node_modules/dep/index.js'];
  async function ready() {
    const run = await world.submit({ repo: repo.path, settings: { setup, review: { policy: 'diff_only' } } });
    await run.reach('ready');
    const worktree = join(world.home, 'worktrees', run.id);
    return { run, worktree, hasPackages: () => existsSync(join(worktree, 'node_modules')) };
  }
  const patched = await ready();
  writeFiles(patched.worktree, { 'node_modules/dep/index.js': 'mended\n' });
  const reworked = await ready();
  writeFiles(reworked.worktree, { 'node_modules/dep/index.js': 'mended\n' });
  await reworked.run.act('revise', { message: 'Once more' });
  await reworked.run.until('a second head', ({ state, heads }) => state === 'ready' && heads.length > 1);
  const opened = await ready();
  await world.cli(['open', opened.run.id]);
  const [revised, edited, reopened, latest] = [await ready(), await ready(), await ready(), await ready()];
  await until('the packages to be freed', () => !reopened.hasPackages());
  expect([patched, reworked, opened, latest].map((each) => each.hasPackages())).toEqual([true, true, true, true]);
  expect(revised.hasPackages()).toBe(false);
  expect(existsSync(join(revised.worktree, 'report'))).toBe(true);

  const { id } = reopened.run;
  expect((await world.admin.trpc.runs.worktree.query({ id })).note).toContain('no installed packages');
  expect([(await world.cli(['open', id])).code, reopened.hasPackages()]).toEqual([0, true]);
  expect((await world.admin.trpc.runs.worktree.query({ id })).note).toBeNull();
  await revised.run.act('revise', { message: 'Once more' });
  await until('its writer to have the packages again', revised.hasPackages);

  repo.write({ '.git/hooks/pre-commit': '#!/bin/sh\ntest -e node_modules/dep/index.js' });
  writeFiles(edited.worktree, { 'by-hand.txt': 'mine\n' });
  await edited.run.act('reconfigure', { settings: { verify: ['test -e by-hand.txt'], checkBase: false } });
  await edited.run.until('its commit', ({ head }) => repo.changed('main', head).includes('by-hand.txt'));
  expect(edited.run.calls('fix')).toEqual([]);
});

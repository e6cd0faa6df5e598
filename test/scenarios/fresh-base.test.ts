// The base moves, is mended or is renamed while a run waits.
import { expect, test } from 'vitest';
import { type AgentCall, latch, never, sharedWorld, writeFiles } from '../support/index.ts';

const world = sharedWorld();
const settings = { review: { policy: 'off' } } as const;

/** A run that holds the scope `src` until it is let go, and then writes these files. */
async function blocker(repo: string, files: Record<string, string>, own = {}) {
  const go = latch();
  const implement = (call: AgentCall) => go.opened.then(() => writeFiles(call.cwd, files));
  const run = await world.submit({ repo, scope: ['src'], settings: { ...settings, ...own } }, { implement });
  await run.call('implement');
  return Object.assign(run, { letGo: go.open });
}

test.concurrent('a run starts with all that has landed, on a base that was renamed twice; a commit stays put', async () => {
  const repo = world.newRepo();
  const original = repo.git('rev-parse', 'HEAD');
  const first = await blocker(
    repo.path,
    { 'first.txt': '1' },
    { deliver: 'merge', mergeUnattended: ['unverified', 'unreviewed'] },
  );
  const next = await world.submit({ repo: repo.path, scope: ['src'], settings });
  const dependant = await world.submit({ repo: repo.path, after: [first.id], settings });
  const pinned = await world.submit({ repo: repo.path, scope: ['src'], base: original, settings });
  repo.commit({ 'meanwhile.txt': '' });
  repo.git('branch', '-m', 'main', 'trunk');
  repo.git('branch', '-m', 'trunk', 'latest');
  repo.git('pack-refs', '--all');
  first.letGo();

  expect((await first.reach('merged')).detail).toContain('Merged into latest');
  const landed = { base: repo.git('rev-parse', 'latest'), baseRef: 'latest' };
  expect(await next.reach('ready')).toMatchObject(landed);
  expect(await dependant.reach('ready')).toMatchObject(landed);
  expect((await pinned.reach('ready')).base).toBe(original);
});

test.concurrent('a run whose dependency conflicts with the latest base starts from the earlier one, and says so', async () => {
  const repo = world.newRepo();
  const first = await blocker(repo.path, { 'README.md': 'Theirs\n' });
  const dependant = await world.submit({ repo: repo.path, after: [first.id], settings });
  repo.commit({ 'README.md': 'Ours\n' });
  first.letGo();
  const { base, warnings } = await dependant.reach('ready');
  expect(base).toBe((await first.get()).head);
  expect(warnings.join()).toContain('starts from an earlier commit');
});

test.concurrent('a resumed run starts from the mended base, even an amended one, and lands on it', async () => {
  const repo = world.newRepo({ 'countersign.yaml': 'verify: test -e mended' });
  const run = await world.submit({
    repo: repo.path,
    settings: { ...settings, deliver: 'merge', mergeUnattended: ['unreviewed'] },
  });
  await run.reach('base_failing');
  repo.write({ mended: '' });
  repo.git('add', '--all');
  repo.git('commit', '--amend', '--message', 'Mend it');
  const mended = repo.git('rev-parse', 'HEAD');
  await run.act('resume');
  const { base, warnings } = await run.reach('merged');
  expect(base).toBe(mended);
  expect(warnings.join()).not.toContain('failed on the base');
});

test.concurrent('a run that finds its own work on the base, as after a restore, is merged and calls no agent', async () => {
  const repo = world.newRepo();
  const first = await world.submit({ repo: repo.path }, { implement: never });
  const run = await world.submit({ repo: repo.path, after: [first.id] });
  const base = repo.commit({ 'other.txt': '' });
  const landedAs = repo.commit({ 'work.txt': '' }, `Do the work\n\nCountersign-Run: ${run.id}`);
  repo.commit({ 'later.txt': '' });
  await first.act('stop');
  await run.reach('dependency_failed');
  await run.act('resume');
  expect(await run.reach('merged')).toMatchObject({ base, head: landedAs, landedAs, basis: null });
  expect(run.calls()).toEqual([]);
});

test.concurrent('submission and its preview say what of the checkout a run will not see', async () => {
  const repo = world.newRepo();
  repo.git('branch', 'upstream', repo.commit({ 'later.txt': '' }));
  repo.git('reset', '--hard', 'HEAD~');
  repo.git('branch', '--set-upstream-to=upstream');
  repo.write({ 'README.md': 'Edited', 'a new file': '', 'countersign.yaml': 'verify: "true"' });
  const { warnings } = await world.admin.trpc.runs.previewSubmit.mutate({ repo: repo.path });
  expect(warnings).toEqual([
    expect.stringContaining('uncommitted changes in README.md and a new file.'),
    expect.stringContaining('main is 1 commit behind'),
  ]);
  const { stderr } = await world.cli(['run', 'Round it.'], { cwd: repo.path });
  for (const warning of warnings) expect(stderr).toContain(warning);
  expect((await (await world.submit({ repo: repo.path, base: 'upstream' })).get()).warnings).toEqual([]);
});

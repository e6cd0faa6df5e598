import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeEach, expect, test } from 'vitest';
import { Repository } from '../../../../../test/support/repository.ts';
import { BranchAtTip } from './landing-fate.ts';

const dir = mkdtempSync(join(tmpdir(), 'fate-'));
const env = { PATH: process.env.PATH, HOME: dir };
const lines = (letters: string) => `${[...letters].join('\n')}\n`;
const repo = new Repository(join(dir, 'repo'), env, { list: lines('abcdefgh') });
const base = repo.git('rev-parse', 'HEAD');
const first = repo.commit({ list: lines('abcdefghX') }, 'Add X\n\nCountersign-Run: run');
const head = repo.commit({ list: lines('abcdefghXY') }, 'Add Y\n\nCountersign-Run: run');
const HELD = { landedAs: head, takenBack: null };
const tip = () => repo.git('rev-parse', 'HEAD');
const reverted = (revertedBy: string | null) => ({ landedAs: head, takenBack: { revertedBy } });
const fateNow = (fate = HELD, seen?: string) =>
  new BranchAtTip(tip(), { cwd: repo.path, env }).fateOf({ id: 'run', forkPoint: base, base, head, fate }, seen);
beforeEach(() => void repo.git('reset', '--hard', head));
afterAll(() => rmSync(dir, { recursive: true }));

test.each([
  ['rewrites its lines', { list: lines('abcdefghVW') }, 'Rename', false],
  ['moves its lines to another file', { list: lines('abcdefgh'), other: lines('XY') }, 'Move', false],
  ['undoes something else', { list: lines('bcdefghXY') }, 'Undo a', false],
  ['does nothing but take it out', { list: lines('abcdefgh') }, 'Not now', true],
  ['takes it out with more, and says so', { list: lines('bcdefgh') }, 'Roll back the night', true],
  ['reverts one of its commits', { list: lines('abcdefghY') }, `No\n\nThis reverts commit ${first.slice(0, 9)}`, true],
])('a commit that %s', async (_, files, message, isRevert) => {
  const commit = repo.commit(files, message);
  expect(await fateNow()).toEqual(isRevert ? reverted(commit) : HELD);
});

test('a revert lasts until it is itself reverted or reset away', async () => {
  repo.git('revert', '--no-edit', head);
  const revert = tip();
  repo.commit({ later: '' });
  expect([await fateNow(HELD, head), await fateNow(reverted(revert))]).toEqual([reverted(revert), reverted(revert)]);
  repo.git('revert', '--no-edit', revert);
  const back = { landedAs: tip(), takenBack: null };
  expect([await fateNow(), await fateNow(reverted(revert))]).toEqual([back, back]);
  repo.git('reset', '--hard', head);
  expect(await fateNow(reverted(revert), revert)).toEqual(HELD);
});

test('an amended landing is still there, and one that is half reset away is not', async () => {
  repo.write({ list: lines('abcdefghXZ') });
  repo.git('commit', '--all', '--amend', '--no-edit');
  expect(await fateNow()).toEqual({ landedAs: tip(), takenBack: null });
  repo.git('reset', '--hard', first);
  expect(await fateNow()).toEqual(reverted(null));
});

test('a landing that a person squashes with later work on its lines is still there, also after a rebase', async () => {
  repo.commit({ list: lines('abcdefghVW') }, 'Rename');
  repo.git('reset', '--soft', base);
  const gone = await fateNow();
  const squash = repo.commit({}, 'The night');
  const squashed = await fateNow(gone, base);
  expect([gone, squashed]).toEqual([reverted(null), { landedAs: squash, takenBack: null }]);
  repo.git('reset', '--hard', base);
  repo.commit({ pulled: '' });
  expect(await fateNow(squashed)).toEqual({ landedAs: squash, takenBack: { revertedBy: null } });
  repo.git('cherry-pick', squash);
  expect(await fateNow(squashed)).toEqual({ landedAs: tip(), takenBack: null });
});

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { type Files, Repository } from '../../../../../test/support/repository.ts';
import { findLanding, readProgress } from './landed-change.ts';

const dir = mkdtempSync(join(tmpdir(), 'landed-'));
const env = { PATH: process.env.PATH, HOME: dir };
const lines = (letters: string) => `${[...letters].join('\n')}\n`;
const repo = new Repository(join(dir, 'repo'), env, { list: lines('abcdefgh'), old: 'old\n' });
const start = repo.git('rev-parse', 'HEAD');
afterAll(() => rmSync(dir, { recursive: true }));

function commitsOn(base: string, ...changes: Files[]) {
  repo.git('checkout', '--quiet', '--detach', base);
  return changes.map((files, place) => repo.commit(files, `Change ${place} of ${JSON.stringify(changes)}`));
}

async function landing(head: string, base = start) {
  const options = { cwd: repo.path, env };
  const progress = await readProgress(start, repo.git('rev-parse', 'HEAD'), options);
  return findLanding({ forkPoint: start, base, head }, progress, options);
}

test('a merged head is found at the commit that brought it in', async () => {
  const [head] = commitsOn(start, { new: 'new\n' }, { later: '' });
  expect(await landing(head)).toBe(head);
  commitsOn(start, { other: '' });
  repo.git('merge', '--no-edit', head);
  const merge = repo.git('rev-parse', 'HEAD');
  repo.commit({ later: '' });
  expect(await landing(head)).toBe(merge);
});

test('picked commits count once all are there, even after a later edit, and not after a revert', async () => {
  const [first] = commitsOn(start, { list: lines('aXcdefgh'), ':(odd) *': '#!/bin/sh\n' });
  repo.git('rm', '--quiet', 'old');
  const head = repo.commit({});
  commitsOn(start, { list: lines('abcdefgY') });
  repo.git('cherry-pick', first);
  expect(await landing(head)).toBeNull();
  repo.git('cherry-pick', head);
  const picked = repo.git('rev-parse', 'HEAD');
  repo.commit({ list: lines('aZcdefgY') });
  expect(await landing(head)).toBe(picked);
  repo.git('revert', '--no-edit', head);
  expect(await landing(head)).toBeNull();
});

test.each([
  ['a conflict in which both lines were kept', 'abcdefghX', 'abcdefghYX', true],
  ['a conflict in which both edits were kept', 'aXcdefgh', 'aXYdefgh', true],
  ['a conflict that the other side won', 'abcdefghX', 'abcdefghY', false],
  ['the same line in another place', 'abXcdefgh', 'abcdefgXh', false],
  ['a line that should be gone', 'aXcdefgh', 'abXcdefgh', false],
  ['a line that was edited instead of deleted', 'acdefgh', 'aYcdefgh', false],
  ['half of the change', 'aXcdefYh', 'aXcdefgh', false],
])('%s', async (_, wanted, found, isLanded) => {
  const [head] = commitsOn(start, { list: lines(wanted) });
  const [tip] = commitsOn(start, { list: lines(found) });
  expect(await landing(head)).toBe(isLanded ? tip : null);
});

test('a change is found in a file that the base has moved, but the move alone is no landing', async () => {
  const [head] = commitsOn(start, { list: lines('aXcdefgh') });
  commitsOn(start);
  repo.git('mv', 'list', 'moved');
  repo.commit({});
  expect(await landing(head)).toBeNull();
  const picked = repo.commit({ moved: lines('aXcdefgh') });
  expect(await landing(head)).toBe(picked);
});

test('a new file is found in the folder that the base has moved, and not in any other', async () => {
  const [base, head] = commitsOn(start, { 'src/one': lines('ijklmnop') }, { 'src/deep/new': 'new\n' });
  commitsOn(base);
  repo.git('mv', 'src', 'lib');
  repo.commit({ 'other/deep/new': 'new\n' });
  const options = { cwd: repo.path, env };
  const found = async (tip) =>
    findLanding({ forkPoint: base, base, head }, await readProgress(base, tip, options), options);
  expect(await found('HEAD')).toBeNull();
  const squashed = repo.commit({ 'lib/deep/new': 'new\n' });
  expect(await found(squashed)).toBe(squashed);
});

test('a run that takes back part of an earlier one has not landed with that one, nor without it', async () => {
  const [base, head] = commitsOn(start, { list: lines('aXcdefYh') }, { list: lines('aXcdefgh') });
  commitsOn(start, { list: lines('abcdZfgh') }, { list: lines('aXcdZfYh') });
  expect(await landing(head, base)).toBeNull();
  const tip = repo.commit({ list: lines('aXcdZfgh') });
  expect(await landing(head, base)).toBe(tip);
});

test('a change that is reverted has not landed, whatever else has touched its lines, until it is back', async () => {
  const [head] = commitsOn(start, { list: lines('abcdefghX') });
  commitsOn(start, { list: lines('abcdefghX') }, { list: lines('ZbcdefghX') }, { list: lines('Zbcdefgh') });
  expect(await landing(head)).toBeNull();
  const back = repo.commit({ list: lines('ZbcdefghX') });
  expect(await landing(head)).toBe(back);
  repo.commit({ list: lines('ZbcdefghXY') });
  repo.commit({ list: lines('ZbcdefghY') }, `Revert it\n\nThis reverts commit ${back}.`);
  expect(await landing(head)).toBeNull();
});

test('a merge that is reverted, or that leaves the change out, is no landing', async () => {
  const [head] = commitsOn(start, { new: 'new\n' });
  commitsOn(start, { other: '' });
  repo.git('merge', '--no-edit', '--strategy=ours', head);
  expect(await landing(head)).toBeNull();
  repo.git('checkout', '--quiet', head);
  repo.git('revert', '--no-edit', head);
  expect(await landing(head)).toBeNull();
});

test("a run that takes back an unpushed commit has not landed on a remote's copy that never had it", async () => {
  const [base, head] = commitsOn(start, { list: lines('aXcdefgh') }, { list: lines('abcdefgh') });
  const [remote] = commitsOn(start, { list: lines('abcdefgY') });
  const options = { cwd: repo.path, env };
  const progress = await readProgress(base, remote, options);
  expect(await findLanding({ forkPoint: base, base, head }, progress, options)).toBeNull();
});

import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Repository } from '../../../../../test/executor/rig.ts';
import { repositories } from './git-repositories.ts';

const REWRITE =
  'git checkout -q --orphan new; git commit -qm New; git branch -qM main; git reflog expire --expire=now --all';
const REPLACE = 'rm -rf .git; git init -q; git commit -q --allow-empty -m Other';
const CLONE_AGAIN = 'git clone -q . ../copy; rm -rf .git; mv ../copy/.git .';

test.for([
  ['its history was rewritten', `${REWRITE}; git gc -q --prune=now; git remote remove origin`, true],
  ['it was cloned again from elsewhere', CLONE_AGAIN, true],
  ['a clone lacks its commits', `${REPLACE}; git remote add origin https://me:key@example.com/Acme/shop/`, true],
  ['another took its place', REPLACE, false],
  ['another with a remote took its place', `${REPLACE}; git remote add origin git@example.com:acme/blog.git`, false],
  [
    'another from its template took its place',
    `git clone -q -b template --single-branch --no-local . ../copy; rm -rf .git; mv ../copy/.git .`,
    false,
  ],
] as const)('whether a repository is the same after %s', async ([, script, isSame]) => {
  const dir = mkdtempSync(join(tmpdir(), 'marks-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const env = { PATH: process.env.PATH, HOME: dir, GIT_AUTHOR_NAME: 'P', GIT_COMMITTER_NAME: 'P', EMAIL: 'p@a.test' };
  const repo = new Repository(join(dir, 'repo'), env);
  repo.git('branch', 'template', repo.commit({ 'README.md': 'A template.' }));
  repo.git('remote', 'add', 'origin', 'git@example.com:acme/shop.git');
  const lesson = { base: repo.commit({ 'shop.txt': '1' }), marks: repositories.marks(repo.path) };
  execFileSync('sh', ['-ec', script], { cwd: repo.path, env });
  expect(await repositories.ownAmong(repo.path, [lesson])).toEqual(isSame ? [lesson] : []);
});

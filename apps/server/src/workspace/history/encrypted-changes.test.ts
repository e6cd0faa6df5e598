import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Repository } from '../../../../../test/executor/rig.ts';
import { shouldRun } from '../../../../../test/support/prerequisites.ts';
import { findExecutable } from '../../execution/executables.ts';
import { repositories } from './git-repositories.ts';

const hasGitCrypt = shouldRun('Diffs of git-crypt', !!findExecutable('git-crypt', process.env.PATH), 'Install it.');

test.runIf(hasGitCrypt)('a diff shows the changed lines of an encrypted file, and no others', async () => {
  const dir = mkdtempSync(join(tmpdir(), 'encrypted-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const repo = new Repository(join(dir, 'repo'), { PATH: process.env.PATH, HOME: dir });
  repo.git('crypt', 'init');
  repo.git('crypt', 'init', '--key-name', 'ops');
  const from = repo.commit({
    '.gitattributes': '*.env filter=git-crypt\nops.env filter=git-crypt-ops\n',
    'a.env': 'password=hidden\nport=1\ntoken=hidden\n',
    'gone.env': 'hidden\n',
  });
  repo.git('rm', '-q', 'gone.env');
  const to = repo.commit({ 'a.env': 'password=hidden\nport=2\ntoken=hidden\n', 'ops.env': 'new\n' });

  const { files } = await repositories.diff(repo.path, from, to);
  expect(files).toMatchObject([
    { binary: false, patch: expect.stringMatching(/\+\+\+ b\/a.env\n@@ -2 \+2 @@\n-port=1\n\+port=2\n$/) },
    { path: 'gone.env', binary: true },
    { binary: false, additions: 1, patch: expect.stringContaining('\n+new\n') },
  ]);
  expect(JSON.stringify(files)).not.toContain('hidden');

  repo.git('crypt', 'lock', '--all');
  expect((await repositories.diff(repo.path, from, to)).files.map(({ binary }) => binary)).toEqual([true, true, true]);
});

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { git, gitEnvironment, tryGit } from './git.ts';

const options = { cwd: tmpdir(), env: gitEnvironment({ PATH: process.env.PATH, HOME: '/nonexistent' }) };
const HANG = ['alias.hang=!trap "" TERM; echo started; sleep 60'];

test('git gets its input whole, however long', async () => {
  const input = 'a line\n'.repeat(100_000);
  expect(await git(['stripspace'], { ...options, input })).toBe(input.trimEnd());
});

test('a missing git is named as the cause', async () => {
  await expect(git(['version'], { ...options, env: { PATH: '/nonexistent' } })).rejects.toThrow('Is it installed');
});

test('a held lock is named, with what to do about it', async () => {
  const cwd = mkdtempSync(join(tmpdir(), 'lock-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  await git(['init', '--quiet'], { ...options, cwd });
  writeFileSync(join(cwd, '.git', 'index.lock'), '');
  await expect(git(['add', '-A'], { ...options, cwd })).rejects.toThrow(
    /^Another git holds \S+\/\.git\/index\.lock\. If none is running, remove that file\./,
  );
});

test('git and a helper that ignores TERM are ended at the time limit', async () => {
  const { code, stderr } = await tryGit(['hang'], { ...options, config: HANG, timeoutMs: 200 });
  expect(code).toBeNull();
  expect(stderr).toContain('did not finish within 1 s');
});

test('they are also ended by the signal', async () => {
  const cancel = new AbortController();
  const exit = await tryGit(['hang'], {
    ...options,
    config: HANG,
    signal: cancel.signal,
    onOutput: () => cancel.abort(),
  });
  expect(exit).toMatchObject({ code: null, stderr: '' });
});

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { until } from '../../../../test/support/until.ts';
import { isTemporaryError } from '../core/patterns/temporary-errors.ts';
import { git, gitEnvironment, tryGit } from './git.ts';
import { readIfPresent } from './layout.ts';

const options = { cwd: tmpdir(), env: gitEnvironment({ PATH: process.env.PATH, HOME: '/nonexistent' }) };
const HANG = ['alias.hang=!trap "" TERM; echo started; sleep 60'];
const NO_COMMIT = '0'.repeat(40);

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

/** A repository whose linked worktree has a file as `git worktree add` leaves it for a moment. */
async function withHalfMadeWorktree(file: string, content: string) {
  const root = mkdtempSync(join(tmpdir(), 'half-made-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const at = (folder: string) => ({ ...options, cwd: join(root, folder), config: ['user.name=A', 'user.email=a@b'] });
  await git(['init', '--quiet', 'repo'], at('.'));
  await git(['commit', '--allow-empty', '-m', 'first'], at('repo'));
  await git(['clone', '--quiet', 'repo', 'other'], at('.'));
  await git(['commit', '--allow-empty', '-m', 'second'], at('other'));
  await git(['bundle', 'create', '../second.bundle', 'HEAD^..HEAD'], at('other'));
  await git(['worktree', 'add', '--detach', '../new'], at('repo'));
  const path = join(root, 'repo/.git/worktrees/new', file);
  const whole = readFileSync(path);
  writeFileSync(path, content);
  return { repo: at('repo'), trace: join(root, 'trace'), finish: () => writeFileSync(path, whole) };
}

test.for([
  ['fetch ../other', 'HEAD', NO_COMMIT],
  ['fetch ../other', 'commondir', ''],
  ['bundle unbundle ../second.bundle', 'HEAD', NO_COMMIT],
  ['worktree list', 'commondir', ''],
  ['gc --quiet', 'HEAD', NO_COMMIT],
])('git %s waits for a worktree whose %s is not written yet', async ([command, file, content]) => {
  const { repo, trace, finish } = await withHalfMadeWorktree(file, content);
  const exit = tryGit(command.split(' '), { ...repo, env: { ...repo.env, GIT_TRACE: trace } });
  await until('a second try', () => readIfPresent(trace)?.split(`built-in: git ${command}\n`)[2] !== undefined);
  finish();
  expect(await exit).toMatchObject({ code: 0 });
});

test('a command is repeated if a worktree was removed while git read it, however long it had run', async () => {
  const cwd = mkdtempSync(join(tmpdir(), 'removed-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  // Real git says this only if the removal falls between two of its system calls.
  const said = "fatal: Invalid path '/repo/.git/worktrees/gone': No such file or directory";
  const config = [`alias.read=!test -e tried && echo read || { touch tried; echo "${said}" >&2; exit 128; }`];
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const output = git(['read'], { ...options, cwd, config });
  vi.advanceTimersByTime(60_000);
  expect(await output).toBe('read');
});

test('a worktree that stays half made is named, and the step may be tried again', async () => {
  const { repo } = await withHalfMadeWorktree('commondir', '');
  const { message } = await git(['worktree', 'list'], { ...repo, timeoutMs: 1000 }).catch((error) => error);
  expect(message).toMatch(/worktrees\/new.*half made or damaged/s);
  expect(isTemporaryError(message)).toBe(true);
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

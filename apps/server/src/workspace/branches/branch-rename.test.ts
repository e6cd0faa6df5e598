import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { git, gitEnvironment } from '../git.ts';
import { followRename } from './branch-rename.ts';

async function newRepository() {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), 'renames-')));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const env = gitEnvironment({ PATH: process.env.PATH, HOME: '/nonexistent' });
  const repository = { cwd, env, config: ['user.name=A', 'user.email=a@b'] };
  await git(['init', '--quiet'], repository);
  await git(['commit', '--allow-empty', '-m', 'first'], repository);
  return repository;
}

test('branches are renamed one at a time, and each keeps its own log', async () => {
  const repository = await newRepository();
  const { cwd, env } = repository;
  const names = Array.from({ length: 60 }, (_, place) => `run-${place}`);
  for (const name of names) await git(['update-ref', '-m', name, `refs/heads/old/${name}`, 'HEAD'], repository);

  const trace = join(cwd, 'trace');
  const traced = { ...repository, env: { ...env, GIT_TRACE2: trace } };
  await Promise.all(names.map((name) => followRename(traced, `new/${name}`, [`old/${name}`])));
  const moments = readFileSync(trace, 'utf8').match(/ (cmd_name branch|atexit) /g);
  expect(moments?.join('')).not.toContain('branch  cmd_name');
  for (const name of names)
    expect((await git(['reflog', '--format=%gs', `new/${name}`], repository)).split('\n').at(-1)).toBe(name);
});

test("a rename goes through while another git holds the repository's settings", async () => {
  const repository = await newRepository();
  await git(['worktree', 'add', '-b', 'old', 'linked'], repository);
  writeFileSync(join(repository.cwd, '.git/config.lock'), '');
  await followRename(repository, 'new', ['old']);
  expect(await git(['-C', 'linked', 'branch', '--show-current'], repository)).toBe('new');
});

test('a worktree follows a rename that git gave up half way', async () => {
  const repository = await newRepository();
  await git(['worktree', 'add', '-b', 'old', 'linked'], repository);
  // It stands in for a git that dies after it has renamed the ref.
  const halfWay = 'git update-ref refs/heads/new old && git update-ref -d refs/heads/old; exit 128';
  const script = `#!/bin/sh\nPATH='${process.env.PATH}'\ncase "$*" in *--move*) ${halfWay} ;; esac\nexec git "$@"`;
  writeFileSync(join(repository.cwd, 'git'), script, { mode: 0o755 });
  await followRename({ ...repository, env: { ...repository.env, PATH: repository.cwd } }, 'new', ['old']);
  expect(await git(['-C', 'linked', 'branch', '--show-current'], repository)).toBe('new');
});

import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { git, gitEnvironment } from '../git.ts';
import { followRename } from './branch-rename.ts';

test('branches are renamed one at a time, and each keeps its own log', async () => {
  const cwd = mkdtempSync(join(tmpdir(), 'renames-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const env = gitEnvironment({ PATH: process.env.PATH, HOME: '/nonexistent' });
  const repository = { cwd, env, config: ['user.name=A', 'user.email=a@b'] };
  await git(['init', '--quiet'], repository);
  await git(['commit', '--allow-empty', '-m', 'first'], repository);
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

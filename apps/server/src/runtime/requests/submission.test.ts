import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DEFAULT_RUN_SETTINGS } from '@countersign/shared';
import { expect, onTestFinished, test, vi } from 'vitest';
import { secretsOnServer } from '../../execution/secrets.ts';
import { Home } from '../../home.ts';
import { loadConfig } from '../../settings/load.ts';
import { repositories } from '../../workspace/history/git-repositories.ts';
import { prepareSubmission } from './submission.ts';
import { SubmissionWarnings } from './submission-warnings.ts';

test("a run's worktree is refused as a repository, and a worktree of the user's own is not", async () => {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'intake-')));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const env = { PATH: process.env.PATH, HOME: folder };
  const git = (...args: string[]) => execFileSync('git', args, { cwd: folder, env, stdio: 'pipe' });
  mkdirSync(join(folder, 'home'));
  symlinkSync('home', join(folder, 'link'));
  const home = new Home(join(folder, 'link'));
  writeFileSync(home.config, 'agents: { mine: { engine: command, command: [agent] } }');
  git('init', 'repo');
  git('-C', 'repo', '-c', 'user.name=Test', '-c', 'user.email=test@example.org', 'commit', '--allow-empty', '-m', 'a');
  const config = await loadConfig(home, { PATH: '' });
  const submitIn = (repo: string) => {
    git('-C', 'repo', 'worktree', 'add', '--detach', repo);
    const secretsOf = (run) => secretsOnServer({ settings: config.machine, home, env }, run);
    const pushes = { checkTarget: async () => {} };
    const parts = { home, repositories, pushes, secretsOf, submissionWarnings: new SubmissionWarnings(repositories) };
    return prepareSubmission({ repo, task: 'Do it.' }, 'admin', config, parts);
  };

  await expect(submitIn(home.worktree('abc'))).rejects.toThrow("is a run's worktree");
  await expect(submitIn(join(home.root, 'worker/worktrees/abc'))).rejects.toThrow("is a run's worktree");
  const own = join(folder, 'worktrees/feature');
  expect((await submitIn(own)).repo).toBe(own);
});

test('thirty submissions from one checkout share a few looks at it, and a new commit gets its own', async () => {
  const checkoutState = vi.fn(async () => ({ branch: 'main', upstream: null, uncommitted: ['a.js'] }));
  const warnings = new SubmissionWarnings({ ...repositories, checkoutState });
  const submit = (base = 'one') =>
    warnings.of({ repo: '/shop', base, baseRef: 'main' }, undefined, DEFAULT_RUN_SETTINGS);
  expect((await Promise.all(Array.from({ length: 30 }, () => submit()))).flat()).toHaveLength(30);
  expect(checkoutState).toHaveBeenCalledTimes(1);
  for (let count = 0; count < 30; count++) await submit();
  expect(checkoutState).toHaveBeenCalledTimes(3);
  await submit('two');
  expect(checkoutState).toHaveBeenCalledTimes(4);
});

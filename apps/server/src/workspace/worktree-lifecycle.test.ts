import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Repository } from '../../../../test/support/repository.ts';
import { registerDetached } from './worktree-lifecycle.ts';

test('a registration that hangs is given up within half a minute, as other runs wait for it', async () => {
  const dir = mkdtempSync(join(tmpdir(), 'checkout-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const env = { PATH: process.env.PATH, HOME: dir };
  const repo = new Repository(join(dir, 'repo'), env, { file: 'text\n' });
  const commonDir = join(repo.path, '.git');
  const head = repo.git('rev-parse', 'HEAD');
  repo.git('worktree', 'add', '--quiet', '--detach', join(dir, 'other'));
  // Git reads every worktree's HEAD, and nothing ever writes to this one.
  rmSync(join(commonDir, 'worktrees/other/HEAD'));
  execFileSync('mkfifo', [join(commonDir, 'worktrees/other/HEAD')]);

  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const paths = { repo: repo.path, commonDir, path: join(dir, 'ours'), notesFile: join(dir, 'notes') };
  const outcome = vi.fn();
  registerDetached({ ...paths, branch: '', env, confinement: null }, head).then(outcome, outcome);
  await vi.waitUntil(() => vi.advanceTimersByTime(15_000) && outcome.mock.lastCall, { timeout: 20_000, interval: 300 });

  expect(outcome.mock.lastCall[0].message).toContain('It did not finish within 15 s');
});

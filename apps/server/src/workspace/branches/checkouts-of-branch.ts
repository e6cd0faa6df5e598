import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { git } from '../git.ts';
import type { WorktreeLocation } from '../worktree.ts';

/** The checkouts that are on the ref. */
export async function checkoutsOf(
  { repo, commonDir, env }: Pick<WorktreeLocation, 'repo' | 'commonDir' | 'env'>,
  ref: string,
): Promise<string[]> {
  const records = (await git(['worktree', 'list', '--porcelain'], { cwd: repo, env })).split('\n\n');
  return (
    records
      .filter((record) => record.split('\n').includes(`branch ${ref}`))
      .map((record) => record.slice('worktree '.length, record.indexOf('\nHEAD ')))
      // Where the git folder is separate from its checkout, as a submodule's is, git lists that folder instead of the
      // checkout.
      .map((path) => (path === commonDir ? repo : path))
      .filter((path) => existsSync(join(path, '.git')))
  );
}

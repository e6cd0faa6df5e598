import { type GitOptions, git } from '../git.ts';
import { repositories } from '../history/git-repositories.ts';
import { commonDirOf } from '../layout.ts';
import { Locks } from '../locks.ts';

/** One lock for each repository, as git moves the log of every renamed branch through the same temporary file. */
const renames = new Locks();

/** Gives a run's branch its new name, if it still has an earlier one. Git keeps the worktree on it. */
export async function followRename(repository: GitOptions, branch: string, formerNames: string[] = []): Promise<void> {
  if (formerNames.length === 0 || (await repositories.tip(repository.cwd, branch))) return;
  for (const name of formerNames.toReversed()) {
    if (!(await repositories.tip(repository.cwd, name))) continue;
    const rename = (): Promise<string> => git(['branch', '--move', '--', name, branch], repository);
    await renames.exclusive(commonDirOf(repository.cwd) ?? repository.cwd, rename);
    return;
  }
}

import { GitError, type GitOptions, git } from '../git.ts';
import { repositories } from '../history/git-repositories.ts';
import { gitDirOf } from '../layout.ts';
import { Locks } from '../locks.ts';
import { requireRepository } from '../missing-repository.ts';
import { checkoutsOf } from './checkouts-of-branch.ts';

/** One lock for each repository, as git moves the log of every renamed branch through the same temporary file. */
const renames = new Locks();

async function rename(repository: GitOptions, commonDir: string, from: string, to: string): Promise<void> {
  const { cwd: repo, env } = repository;
  try {
    await git(['branch', '--move', '--', from, to], repository);
  } catch (error) {
    if (!(error instanceof GitError && (await repositories.tip(repo, to)))) throw error;
    // Git renames the ref first. Another git can make it fail after that, with the worktree still on the old name.
    for (const path of await checkoutsOf({ repo, commonDir, env }, `refs/heads/${from}`)) {
      const GIT_DIR = gitDirOf(commonDir, path);
      if (!GIT_DIR) throw error;
      await git(['symbolic-ref', 'HEAD', `refs/heads/${to}`], { ...repository, env: { ...env, GIT_DIR } });
    }
  }
}

/** Gives a run's branch its new name, if it still has an earlier one. Git keeps the worktree on it. */
export async function followRename(repository: GitOptions, branch: string, formerNames: string[] = []): Promise<void> {
  if (formerNames.length === 0 || (await repositories.tip(repository.cwd, branch))) return;
  for (const name of formerNames.toReversed()) {
    if (!(await repositories.tip(repository.cwd, name))) continue;
    const commonDir = requireRepository(repository.cwd);
    await renames.exclusive(commonDir, () => rename(repository, commonDir, name, branch));
    return;
  }
}

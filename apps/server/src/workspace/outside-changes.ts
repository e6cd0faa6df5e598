// A person may use git in a run's worktree, or empty it, between two jobs. This keeps the next job from taking what it
// finds for the run's work.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { outputOf } from './git.ts';
import { readIfPresent, unfinishedOperation } from './layout.ts';
import type { Worktree } from './worktree.ts';

/** Checks out the tracked files that are missing, and has the worktree set up again. No file that exists is touched. */
export async function restoreMissingFiles(worktree: Worktree): Promise<void> {
  if (!existsSync(join(worktree.gitDir, 'index'))) await worktree.git(['read-tree', 'HEAD']);
  const args = ['ls-files', '-z', '--deleted', '--deduplicate'];
  const input = outputOf(args, await worktree.tryGit(args));
  if (input.length === 0) return worktree.notes.record({ isRefilling: false });
  worktree.notes.record({ needsSetup: true, isRefilling: true });
  if (worktree.isMerging && worktree.notes.merging) {
    // A file in conflict has no one version to check out, so the merge is called off. `resumeMerge` begins it again.
    await worktree.git(['reset', '--quiet']);
    return restoreMissingFiles(worktree);
  }
  await worktree.git(['checkout-index', '-z', '--stdin'], { input });
  worktree.notes.record({ isRefilling: false });
}

/** Brings the files back to a folder that looks as `rm -rf *` leaves it, unless a writer did that. */
export async function refillIfEmptied(worktree: Worktree): Promise<void> {
  const isEmptied = readdirSync(worktree.path).every((name) => name.startsWith('.'));
  if (worktree.notes.isRefilling || (isEmptied && !worktree.notes.writer)) await restoreMissingFiles(worktree);
}

/**
 * If the branch was moved from another checkout, the files here are still those of its old commit, and committing them
 * would undo the move. Only moves made here are in HEAD's log.
 */
async function followBranch(worktree: Worktree): Promise<void> {
  const [known, tip] = [worktree.headLog().at(-1)?.split(' ')[1], await worktree.tip()];
  if (!known || !tip || known === tip) return;
  worktree.clearLocks();
  await worktree.git(['update-index', '-q', '--ignore-submodules', '--refresh']);
  await worktree.git(['read-tree', '-m', '-u', known, tip]);
  await worktree.git(['update-ref', '-m', 'countersign: follow the branch', 'HEAD', tip, tip]);
}

/** Throws if a person has left the worktree off the run's branch, or in the middle of something. */
async function refuseIfInUse(worktree: Worktree): Promise<void> {
  const { path, gitDir, notes, location } = worktree;
  const operation = unfinishedOperation(gitDir);
  const isOwnMerge = operation === 'merge' && [notes.merging, notes.ownMerge].includes(worktree.mergeHead);
  if (operation && !isOwnMerge)
    throw new Error(`A ${operation} is unfinished in the worktree ${path}. Finish or abort it first.`);
  if (await worktree.isOnBranch()) return;
  const other = readIfPresent(join(gitDir, 'HEAD'))?.match(/^ref: refs\/heads\/(.+)/)?.[1] ?? 'a detached commit';
  throw new Error(`The worktree ${path} is on ${other}. Switch it back to ${location.branch} first.`);
}

/**
 * Makes sure that the worktree is the run's to change. `head` is where its branch is made again if it was deleted. What
 * a writer left, and no commit has yet dealt with, is not a person's.
 */
export async function takeOverWorktree(worktree: Worktree, head: string): Promise<void> {
  if (!(await worktree.tip())) {
    worktree.clearLocks();
    await worktree.git(['update-ref', worktree.ref, head]);
  }
  if (worktree.notes.writer) return;
  await refuseIfInUse(worktree);
  await followBranch(worktree);
}

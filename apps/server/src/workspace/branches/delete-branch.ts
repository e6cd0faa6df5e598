import { basename } from 'node:path';
import { keptRef } from '../commits/restore.ts';
import { git } from '../git.ts';
import { repositories } from '../history/git-repositories.ts';
import type { WorktreeLocation } from '../worktree.ts';

/**
 * Deletes a merged run's branch, or throws why it must stay. `head` is kept under a ref of its own, since after a
 * squash nothing else holds the commits that the run's diff is read from. Safe to repeat.
 */
export async function deleteBranch({ repo, branch, env, path }: WorktreeLocation, head: string): Promise<void> {
  // The branches of a group are deleted side by side, and each deletion locks the packed refs.
  const options = { cwd: repo, env, config: ['core.packedRefsTimeout=30000'] };
  await git(['update-ref', keptRef(basename(path), head), head], options);
  const tip = await repositories.tip(repo, branch);
  if (tip === null) return;
  if (tip !== head) throw new Error('It has moved since the head that was merged.');
  // Unlike update-ref, this refuses a branch that is checked out or being rebased.
  await git(['branch', '--delete', '--force', '--', branch], options);
}

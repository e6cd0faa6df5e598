// Work that the guard or a hook refused is on no branch. A worker keeps it under a ref as well, which goes to the server
// with the step's result, so that the run can go on from it on another machine.
import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { fallbackIdentity } from '../config.ts';
import type { StatusEntry } from '../status.ts';
import type { Worktree } from '../worktree.ts';
import { MAX_FILE_BYTES } from './guard.ts';
import { readCommit, reopen } from './provisional.ts';
import { keepAsRef } from './restore.ts';
import { stageAll } from './staging.ts';

/** Keeps the worktree's changes, without the files that are too large for git. Returns the commit that holds them. */
export async function keepRefusedWork(worktree: Worktree): Promise<string> {
  const fits = ({ path, unstaged }: StatusEntry): boolean =>
    unstaged === 'D' || (lstatSync(join(worktree.path, path), { throwIfNoEntry: false })?.size ?? 0) <= MAX_FILE_BYTES;
  await stageAll(worktree, async (changes) => changes.filter(fits));
  const parents = ['HEAD', worktree.mergeHead].flatMap((parent) => (parent ? ['-p', parent] : []));
  const commit = await worktree.git(['commit-tree', '--no-gpg-sign', ...parents, await worktree.git(['write-tree'])], {
    input: 'chore: keep work that was refused',
    config: fallbackIdentity(await worktree.config()),
  });
  await keepAsRef(worktree, commit);
  worktree.notes.record({ keptWork: commit });
  return commit;
}

/** Brings kept work into a worktree that has never had it, unless the branch has moved on since. */
export async function restoreRefusedWork(worktree: Worktree, kept: string | undefined): Promise<void> {
  if (kept === undefined || kept === worktree.notes.keptWork) return;
  const commit = await readCommit(worktree, kept);
  if (commit.parents[0] !== (await worktree.tip())) return;
  // A merge that was begun again here has its conflicts resolved in the kept work.
  await worktree.git(['read-tree', '-u', ...(worktree.isMerging ? ['--reset'] : ['-m', 'HEAD']), kept]);
  await reopen(worktree, commit);
  worktree.notes.record({ keptWork: kept });
}

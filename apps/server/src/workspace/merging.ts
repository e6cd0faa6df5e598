import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fetchSubmodules } from './checkout.ts';
import { fallbackIdentity } from './config.ts';
import { outputOf } from './git.ts';
import { discardChanges } from './restore.ts';
import { snapshot } from './staging.ts';
import type { Worktree } from './worktree.ts';

const GITLINK = '160000';

export async function conflictsIn(worktree: Worktree): Promise<string[]> {
  const entries = (await worktree.git(['ls-files', '-z', '--unmerged'])).split('\0').filter(Boolean);
  return [...new Set(entries.map((entry) => entry.slice(entry.indexOf('\t') + 1)))];
}

/**
 * Checks out the submodules' new commits, if any changed since `since`. A submodule left at its old commit would be
 * committed as a revert. All are emptied first, because git is about to run in them, and an agent may have written
 * their `.git` files.
 */
export async function updateSubmodules(worktree: Worktree, since: string): Promise<void> {
  const changes = await worktree.git(['diff-index', '--cached', '--raw', '--ignore-submodules=none', since]);
  if (!new RegExp(`^:\\d+ ${GITLINK} `, 'm').test(changes)) return;
  for (const entry of (await worktree.git(['ls-files', '-z', '--stage'])).split('\0')) {
    if (!entry.startsWith(GITLINK)) continue;
    const folder = join(worktree.path, entry.slice(entry.indexOf('\t') + 1));
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
  }
  await fetchSubmodules(worktree);
}

/** Merges `commit` into the files and the index, for the next commit to conclude. Returns the paths in conflict. */
export async function beginMerge(worktree: Worktree, commit: string, options: string[] = []): Promise<string[]> {
  const args = ['merge', '--no-commit', '--no-ff', '--no-verify-signatures', '--no-autostash', ...options, commit];
  // Rerere is off, so that git does not silently apply a resolution that it remembers from another merge.
  const config = [...fallbackIdentity(await worktree.config()), 'rerere.enabled=false'];
  const exit = await worktree.tryGit(args, { config });
  if (!worktree.isMerging) outputOf(args, exit);
  return exit.code === 0 ? [] : conflictsIn(worktree);
}

/** The commit that a `sync` job began to merge, if the branch does not contain it yet. */
async function pendingMerge(worktree: Worktree): Promise<string | null> {
  const { merging } = worktree.notes;
  if (!merging || !(await worktree.isAncestor(merging, 'HEAD'))) return merging;
  worktree.notes.record({ merging: null });
  return null;
}

/** Starts a `sync` job's merge again if an agent aborted it, or it was lost when the worktree was rebuilt. */
export async function resumeMerge(worktree: Worktree): Promise<void> {
  const commit = worktree.isMerging ? null : await pendingMerge(worktree);
  if (!commit) return;
  await discardChanges(worktree, await snapshot(worktree, 'chore: keep work done before the merge'));
  await beginMerge(worktree, commit);
  await updateSubmodules(worktree, 'HEAD');
}

/**
 * If the agent rebased onto the commit that was being merged, it has resolved the conflicts. Its files are then
 * committed as that merge.
 */
export async function treatRebaseAsMerge(worktree: Worktree, rebased: string): Promise<void> {
  const { merging } = worktree.notes;
  if (!merging || !(await worktree.isAncestor(merging, rebased))) return;
  writeFileSync(join(worktree.gitDir, 'MERGE_HEAD'), `${merging}\n`);
}

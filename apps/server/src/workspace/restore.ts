import { existsSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { EXCHANGE_FOLDER } from './notes.ts';
import { snapshot } from './staging.ts';
import type { Worktree } from './worktree.ts';

/**
 * Saves a commit that is being dropped from the branch under a ref, so that git does not collect it. Returns the ref.
 */
export async function keepAsRef(worktree: Worktree, commit: string): Promise<string> {
  const ref = `refs/countersign/${basename(worktree.path)}/${commit.slice(0, 12)}`;
  await worktree.git(['update-ref', ref, commit]);
  return ref;
}

/** Points the run's branch at `commit` and HEAD at the branch, without touching the files. */
export async function returnToBranch(worktree: Worktree, commit: string): Promise<void> {
  for (const unfinished of ['rebase-merge', 'rebase-apply', 'sequencer'].map((name) => join(worktree.gitDir, name))) {
    if (existsSync(unfinished)) rmSync(unfinished, { recursive: true });
  }
  await worktree.git(['update-ref', worktree.ref, commit]);
  await worktree.git(['symbolic-ref', 'HEAD', worktree.ref]);
}

/** Resets the worktree to `commit`. Only ignored and private files stay. */
export async function discardChanges(worktree: Worktree, commit: string): Promise<void> {
  worktree.clearLocks();
  if (!(await worktree.isAt(commit))) await returnToBranch(worktree, commit);
  // The index goes first: a hard reset would delete private files that someone has staged.
  await worktree.git(['reset', '--quiet']);
  await worktree.git(['reset', '--quiet', '--hard']);
  await worktree.git(['clean', '--quiet', '-ffd', '--exclude', `/${EXCHANGE_FOLDER}`]);
}

/** Resets the worktree after checks. A commit made meanwhile may be a person's, so it is saved under a ref first. */
export async function discardLeftovers(worktree: Worktree, commit: string): Promise<void> {
  if (!(await worktree.isAt(commit))) await rewind(worktree, commit);
  else if (!(await worktree.isCleanAt(commit))) await discardChanges(worktree, commit);
}

/** Like `discardChanges`, but first saves what it drops. Returns the refs that hold it. */
export async function rewind(worktree: Worktree, commit: string): Promise<string[]> {
  worktree.clearLocks();
  const tip = (await worktree.isOnBranch()) ? null : await worktree.tip();
  const state = await snapshot(worktree, 'chore: keep what was in the worktree');
  const refs: string[] = [];
  for (const dropped of new Set([state, tip])) {
    if (dropped && dropped !== commit) refs.push(await keepAsRef(worktree, dropped));
  }
  await discardChanges(worktree, commit);
  return refs;
}

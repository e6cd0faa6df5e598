import { rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Restore } from '../../core/model/plan-facts.ts';
import { OPERATIONS } from '../layout.ts';
import { EXCHANGE_FOLDER } from '../notes.ts';
import { writeFiles } from '../unwritten-files.ts';
import type { Worktree } from '../worktree.ts';
import { snapshot } from './staging.ts';

export const keptRef = (runId: string, commit: string): string => `refs/countersign/${runId}/${commit.slice(0, 12)}`;

/**
 * Saves a commit that is being dropped from the branch under a ref, so that git does not collect it. Returns the ref.
 */
export async function keepAsRef(worktree: Worktree, commit: string): Promise<string> {
  const ref = keptRef(basename(worktree.path), commit);
  await worktree.git(['update-ref', ref, commit]);
  return ref;
}

/** Has git forget a rebase, cherry-pick or revert. The files stay, and so does a merge, which a commit concludes. */
export function forgetUnfinishedOperations({ gitDir }: Worktree): void {
  for (const name of Object.keys(OPERATIONS)) {
    if (name !== 'MERGE_HEAD') rmSync(join(gitDir, name), { recursive: true, force: true });
  }
}

/** Points the run's branch at `commit` and HEAD at the branch, without touching the files. */
export async function returnToBranch(worktree: Worktree, commit: string): Promise<void> {
  forgetUnfinishedOperations(worktree);
  await worktree.git(['update-ref', worktree.ref, commit]);
  await worktree.git(['symbolic-ref', '-m', 'countersign: return to the branch', 'HEAD', worktree.ref]);
}

/** Resets the worktree to `commit`. Only ignored and private files stay. */
export async function discardChanges(worktree: Worktree, commit: string): Promise<void> {
  worktree.clearLocks();
  if (!(await worktree.isAt(commit))) await returnToBranch(worktree, commit);
  // The index goes first: a hard reset would delete private files that someone has staged.
  await worktree.git(['reset', '--quiet']);
  await writeFiles(worktree, ['reset', '--quiet', '--hard']);
  await worktree.git(['clean', '--quiet', '-ffd', '--exclude', `/${EXCHANGE_FOLDER}`]);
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

/** Makes those files as they are in their commits, and stages them. Returns the ref that holds any uncommitted work from before. */
export async function restoreFiles(worktree: Worktree, { from, paths, sources }: Restore): Promise<string | null> {
  worktree.clearLocks();
  const state = await snapshot(worktree, 'chore: keep what was in the worktree');
  const sourceOf = new Map([...paths.map((path) => [path, from] as const), ...Object.entries(sources ?? {})]);
  let ref: string | null = null;
  for (const source of new Set(sourceOf.values())) {
    const differing = (await worktree.changes(state, source)).filter(({ path }) => sourceOf.get(path) === source);
    if (differing.length === 0) continue;
    if (state !== (await worktree.tip())) ref ??= await keepAsRef(worktree, state);
    const input = differing.map(({ path }) => `:(literal)${path}\0`).join('');
    const args = ['--staged', '--worktree', '--pathspec-from-file=-', '--pathspec-file-nul'];
    await worktree.git(['restore', `--source=${source}`, ...args], { input });
  }
  return ref;
}

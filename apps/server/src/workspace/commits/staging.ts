import { randomUUID } from 'node:crypto';
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { fallbackIdentity } from '../config.ts';
import { ensureExchangeFolder } from '../exchange-folder.ts';
import { unlock, withFolderUnlocked } from '../files/folders.ts';
import { requiredFilters } from '../filters.ts';
import type { StatusEntry } from '../status.ts';
import { refuseLostFiles, restoreUnwrittenFiles } from '../unwritten-files.ts';
import type { Worktree } from '../worktree.ts';

const NUL = Buffer.of(0);

export const listOf = (entries: StatusEntry[]): Buffer => Buffer.concat(entries.flatMap(({ bytes }) => [bytes, NUL]));

/** Moves a `.git` folder that an agent created into the exchange folder, where git ignores it and it is not lost. */
export function moveGitFolderAside(worktree: Worktree, gitFolder: string): void {
  const aside = join(ensureExchangeFolder(worktree.path), `git-${randomUUID()}`);
  unlock(gitFolder);
  withFolderUnlocked(gitFolder, () => renameSync(gitFolder, aside));
}

/**
 * Git does not list the files of a repository that an agent created inside the worktree, so its `.git` is moved away
 * first.
 */
async function statusWithNestedFiles(worktree: Worktree): Promise<StatusEntry[]> {
  for (;;) {
    const entries = await worktree.status();
    const nested = entries.filter((entry) => entry.path.endsWith('/') && !worktree.isPrivate(entry));
    if (nested.length === 0) return entries;
    for (const { path } of nested) moveGitFolderAside(worktree, join(worktree.path, path, '.git'));
  }
}

/** Leaves out the files that a merge in progress brings. */
async function withoutIncoming(worktree: Worktree, entries: StatusEntry[]): Promise<StatusEntry[]> {
  if (entries.length === 0 || !worktree.isMerging) return entries;
  const incoming = new Set((await worktree.git(['ls-tree', '-r', '-z', '--name-only', 'MERGE_HEAD'])).split('\0'));
  return entries.filter(({ path }) => !incoming.has(path));
}

/** Given the changes that are about to be staged, says which of them to stage. It may throw to have none staged. */
export type StagingFilter = (changes: StatusEntry[]) => Promise<StatusEntry[]>;

/**
 * Stages everything but private paths, and says whether the index then differs from HEAD.
 * It uses `update-index`, as `add` would run git inside each submodule, under settings that an agent can write.
 */
export async function stageAll(
  worktree: Worktree,
  filter: StagingFilter = async (changes) => changes,
): Promise<boolean> {
  await restoreUnwrittenFiles(worktree);
  const all = await statusWithNestedFiles(worktree);
  const entries = await filter(all.filter((entry) => !worktree.isPrivate(entry)));
  const leaked = await withoutIncoming(
    worktree,
    all.filter((entry) => worktree.isPrivate(entry) && entry.staged === 'A'),
  );
  const removed = [...leaked, ...entries.filter(({ staged, unstaged }) => unstaged === 'D' && staged !== 'U')];
  const written = entries.filter(({ staged, unstaged }) => unstaged !== ' ' && (unstaged !== 'D' || staged === 'U'));
  await refuseLostFiles(
    worktree,
    entries.filter(({ staged, unstaged }) => unstaged === 'D' && /[ MA]/.test(staged)),
  );

  const update = async (options: string[], list: StatusEntry[]): Promise<void> => {
    if (list.length === 0) return;
    const config = requiredFilters(await worktree.config());
    await worktree.git(['update-index', ...options, '-z', '--stdin'], { input: listOf(list), config });
  };
  await update(['--force-remove'], removed);
  await update(['--add', '--remove', '--replace'], written);

  if (entries.every(({ staged }) => staged === ' ' || staged === '?')) return entries.length > 0;
  // An agent may have staged a change and then reverted it in the file, so compare the index with HEAD.
  return !(await worktree.gitSucceeds(['diff-index', '--cached', '--quiet', '--ignore-submodules=dirty', 'HEAD']));
}

/** A commit of the worktree as it is, on top of HEAD, that moves no branch. */
export async function snapshot(worktree: Worktree, message: string): Promise<string> {
  const parent = await worktree.resolve('HEAD');
  if (parent) {
    if (!(await stageAll(worktree))) return parent;
  } else {
    await worktree.git(['read-tree', '--empty']);
    await stageAll(worktree);
  }
  const tree = await worktree.git(['write-tree']);
  return worktree.git(['commit-tree', '--no-gpg-sign', ...(parent ? ['-p', parent] : []), tree], {
    input: message,
    config: fallbackIdentity(await worktree.config()),
  });
}

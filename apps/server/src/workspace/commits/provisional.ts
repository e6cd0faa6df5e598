// A hurried commit that skips the hooks or its signature is provisional: the next commit takes it off the branch, and
// makes it again. Its message marks it, so that it is known after a crash, an archiving or a move to another machine.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Worktree } from '../worktree.ts';
import { returnToBranch } from './restore.ts';

interface Commit {
  id: string;
  tree: string;
  parents: string[];
  message: string;
}

/** It names the tree, so a commit that a person has amended is theirs, and no longer provisional. */
const trailerFor = (tree: string): string => `Countersign-Provisional: ${tree}`;

export const isProvisional = ({ tree, message }: Pick<Commit, 'tree' | 'message'>): boolean =>
  message.split('\n').includes(trailerFor(tree));

/** The message for a provisional commit of the index. */
export async function markProvisional(worktree: Worktree, message: string): Promise<string> {
  return `${message.trimEnd()}\n${trailerFor(await worktree.git(['write-tree']))}\n`;
}

export async function readCommit(worktree: Worktree, id: string): Promise<Commit> {
  const text = await worktree.git(['log', '-1', '--no-show-signature', '--format=%T%x00%P%x00%B', id, '--']);
  const [tree = '', parents = '', message = ''] = text.split('\0');
  return { id, tree, parents: parents.split(' ').filter(Boolean), message };
}

/** Null unless the commit is provisional. */
export async function provisionalCommit(worktree: Worktree, id: string | null, base: string): Promise<Commit | null> {
  const commit = id === null || id === base ? null : await readCommit(worktree, id);
  return commit && isProvisional(commit) ? commit : null;
}

/** Leaves the commit's changes uncommitted on its first parent, in the middle of its merge if it is one. */
export async function reopen(worktree: Worktree, { parents: [parent = '', merged] }: Commit): Promise<void> {
  if (merged) {
    worktree.notes.record({ merging: merged, ownMerge: merged, unmarkedConflicts: [] });
    writeFileSync(join(worktree.gitDir, 'MERGE_HEAD'), `${merged}\n`);
  }
  await returnToBranch(worktree, parent);
}

/** Takes the provisional commits at the tip off the branch. Their changes stay in the files. Returns the first's subject. */
export async function reopenProvisionalCommits(worktree: Worktree, base: string): Promise<string | null> {
  let subject: string | null = null;
  for (;;) {
    const commit = await provisionalCommit(worktree, await worktree.tip(), base);
    if (!commit || (commit.parents.length > 1 && worktree.isMerging)) return subject;
    await reopen(worktree, commit);
    subject = commit.message.replace(/\n.*/s, '');
  }
}

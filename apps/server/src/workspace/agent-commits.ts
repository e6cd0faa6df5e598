// An agent outside the sandbox can commit, switch branch and rewrite history. This brings such work onto the run's
// branch.
import { closesIssues } from '../core/model/references.ts';
import { beginMerge, treatRebaseAsMerge, untouchedConflicts } from './merging.ts';
import { discardChanges, forgetUnfinishedOperations, keepAsRef, returnToBranch } from './restore.ts';
import { snapshot } from './staging.ts';
import { addsUnpublishedPointer } from './submodules.ts';
import type { Worktree } from './worktree.ts';

/** Notes where a writer begins. If the one before it died before its commit, its work counts as this one's. */
export async function noteWriterStart(worktree: Worktree, head: string): Promise<void> {
  const start = worktree.notes.writer ?? { from: (await worktree.tip()) ?? head, logLength: worktree.headLog().length };
  worktree.notes.record({ writer: { lastGitUse: null, ...start, hasEnded: false } });
}

/** If the last of HEAD's `moves` was a checkout of the run's branch, the commit that it moved away from. */
function commitLeftByLastCheckout(worktree: Worktree, moves: string[]): string | null {
  const entry = moves.at(-1) ?? '';
  const cameBack = entry.includes('\tcheckout: moving from ') && entry.endsWith(` to ${worktree.location.branch}`);
  return cameBack ? entry.slice(0, entry.indexOf(' ')) : null;
}

/** Merges the commit `work` into the files without committing. In a conflict, `work` wins. */
async function mergeOffBranchWork(worktree: Worktree, tip: string, work: string): Promise<void> {
  await keepAsRef(worktree, work);
  await discardChanges(worktree, tip);
  await beginMerge(worktree, work, ['--allow-unrelated-histories', '-Xtheirs']);
}

async function moveWorkToBranch(worktree: Worktree, tip: string, from: string, moves: string[]): Promise<void> {
  if (await worktree.isOnBranch()) {
    const visited = commitLeftByLastCheckout(worktree, moves);
    if (!visited || visited === tip || !(await worktree.isAncestor(from, visited))) return;
    const refs = await worktree.git(['for-each-ref', '--contains', visited, '--format=%(refname)', 'refs/heads']);
    const made = moves.some((entry) => new RegExp(` ${visited} .*\tcommit`).test(entry));
    // Take only a commit that was made in this worktree. The agent may merely have looked at another run's branch.
    if (!made || refs.split('\n').includes(worktree.ref)) return;
    const state = await snapshot(worktree, 'chore: keep uncommitted work');
    if (await worktree.isAncestor(state, visited)) await discardChanges(worktree, visited);
    else await mergeOffBranchWork(worktree, state, visited);
    return;
  }
  const head = await worktree.resolve('HEAD');
  if (head && (await worktree.isAncestor(tip, head))) await returnToBranch(worktree, head);
  else await mergeOffBranchWork(worktree, tip, await snapshot(worktree, 'chore: keep work done on another branch'));
}

/**
 * Whether the commits from `from` to `tip` build on it, would close no issue once merged, and add neither a private file
 * nor a pointer to a commit that exists only here.
 */
async function areAcceptable(worktree: Worktree, from: string, tip: string): Promise<boolean> {
  if (!(await worktree.isAncestor(from, tip))) return false;
  const messages = await worktree.git([
    'log',
    '--first-parent',
    '--format=%B',
    '--no-show-signature',
    `${from}..${tip}`,
  ]);
  if (closesIssues(messages) || (await addsUnpublishedPointer(worktree, from, tip))) return false;
  const options = ['-z', '--format=', '--name-only', '--no-renames', '--diff-filter=A', '--no-show-signature'];
  const added = await worktree.git(['log', '--first-parent', '--no-merges', ...options, `${from}..${tip}`]);
  return !added.split('\0').some((path) => worktree.notes.isPrivate(path));
}

/**
 * Puts whatever the last writer did with git on the run's branch. With `check`, commits that are not acceptable are
 * taken off the branch; their changes stay in the files, to be committed on top of where the writer began.
 */
export async function adoptAgentCommits(
  worktree: Worktree,
  check: boolean,
  baseRef: string | undefined,
): Promise<void> {
  const { writer } = worktree.notes;
  if (!writer) return;
  // Moving the work to the branch would decide these conflicts unseen, so it waits until someone has.
  if (!(await worktree.isOnBranch()) && (await untouchedConflicts(worktree)).length > 0) return;
  const { from, logLength } = writer;
  await moveWorkToBranch(worktree, (await worktree.tip()) ?? from, from, worktree.headLog().slice(logLength));
  forgetUnfinishedOperations(worktree);
  const tip = (await worktree.tip()) ?? from;
  if (tip !== from && check && !(await areAcceptable(worktree, from, tip))) {
    await returnToBranch(worktree, from);
    await treatRebaseAsMerge(worktree, tip, baseRef);
  }
  worktree.notes.record({ writer: null, ownMerge: worktree.mergeHead });
}

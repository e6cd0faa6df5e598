// An agent outside the sandbox can commit, switch branch and rewrite history. This brings such work onto the run's
// branch.
import { join } from 'node:path';
import { closesIssues } from '../core/model/references.ts';
import { readIfPresent } from './layout.ts';
import { beginMerge, treatRebaseAsMerge } from './merging.ts';
import { discardChanges, keepAsRef, returnToBranch } from './restore.ts';
import { snapshot } from './staging.ts';
import type { Worktree } from './worktree.ts';

/** If HEAD's last move was a checkout of the run's branch, the commit that it moved away from. */
function commitLeftByLastCheckout(worktree: Worktree): string | null {
  const entry =
    readIfPresent(join(worktree.gitDir, 'logs', 'HEAD'))
      ?.trimEnd()
      .split('\n')
      .at(-1) ?? '';
  const cameBack = entry.includes('\tcheckout: moving from ') && entry.endsWith(` to ${worktree.location.branch}`);
  return cameBack ? entry.slice(0, entry.indexOf(' ')) : null;
}

/** Merges the commit `work` into the files without committing. In a conflict, `work` wins. */
async function mergeOffBranchWork(worktree: Worktree, tip: string, work: string): Promise<void> {
  await keepAsRef(worktree, work);
  await discardChanges(worktree, tip);
  await beginMerge(worktree, work, ['--allow-unrelated-histories', '-Xtheirs']);
}

async function moveWorkToBranch(worktree: Worktree, tip: string, from: string): Promise<void> {
  if (await worktree.isOnBranch()) {
    const visited = commitLeftByLastCheckout(worktree);
    if (!visited || visited === tip || !(await worktree.isAncestor(from, visited))) return;
    const refs = await worktree.git(['for-each-ref', '--contains', visited, '--format=%(refname)', 'refs/heads']);
    const made = readIfPresent(join(worktree.gitDir, 'logs', 'HEAD'))?.match(new RegExp(` ${visited} .*\tcommit`));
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

/** Whether the commits from `from` to `tip` build on it, would close no issue once merged, and add no private file. */
async function areAcceptable(worktree: Worktree, from: string, tip: string): Promise<boolean> {
  if (!(await worktree.isAncestor(from, tip))) return false;
  const messages = await worktree.git([
    'log',
    '--first-parent',
    '--format=%B',
    '--no-show-signature',
    `${from}..${tip}`,
  ]);
  if (closesIssues(messages)) return false;
  const options = ['-z', '--format=', '--name-only', '--no-renames', '--diff-filter=A', '--no-show-signature'];
  const added = await worktree.git(['log', '--first-parent', '--no-merges', ...options, `${from}..${tip}`]);
  return !added.split('\0').some((path) => worktree.notes.isPrivate(path));
}

/**
 * Puts whatever the agent did with git on the run's branch, and returns its tip. `from` is where the agent began. With
 * `check`, commits that are not acceptable are taken off the branch; their changes stay in the files, to be committed
 * on top of `from`.
 */
export async function adoptAgentCommits(worktree: Worktree, from: string, check: boolean): Promise<string> {
  const found = await worktree.tip();
  if (!found) await worktree.git(['update-ref', worktree.ref, from]);
  await moveWorkToBranch(worktree, found ?? from, from);
  const tip = (await worktree.tip()) ?? from;
  if (tip === from || !check || (await areAcceptable(worktree, from, tip))) return tip;
  await returnToBranch(worktree, from);
  await treatRebaseAsMerge(worktree, tip);
  return from;
}

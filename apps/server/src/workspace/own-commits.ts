// An agent outside the sandbox can commit, switch branch and rewrite history by itself.
import { join } from 'node:path';
import { missingIdentity } from './config.ts';
import { readIfPresent } from './layout.ts';
import { discardChanges, keep, returnToBranch } from './restore.ts';
import { snapshot } from './staging.ts';
import type { Worktree } from './worktree.ts';

/** Where HEAD was when it last came back to the run's branch, if it has not moved since. */
function lastVisited(worktree: Worktree): string | null {
  const entry =
    readIfPresent(join(worktree.gitDir, 'logs', 'HEAD'))
      ?.trimEnd()
      .split('\n')
      .at(-1) ?? '';
  const cameBack = entry.includes('\tcheckout: moving from ') && entry.endsWith(` to ${worktree.site.branch}`);
  return cameBack ? entry.slice(0, entry.indexOf(' ')) : null;
}

/** Leaves `work` merged into the files, to be committed. Where the two disagree, `work` wins. */
async function mergeStray(worktree: Worktree, tip: string, work: string): Promise<void> {
  await keep(worktree, work);
  await discardChanges(worktree, tip);
  const options = ['--no-commit', '--no-ff', '--no-verify-signatures', '--allow-unrelated-histories', '-Xtheirs'];
  const config = missingIdentity(await worktree.config());
  const merge = await worktree.tryGit(['merge', ...options, work], { config });
  if (merge.code !== 0 && !worktree.isMerging) await worktree.git(['read-tree', '-u', '--reset', work]);
}

async function bringBack(worktree: Worktree, tip: string, from: string): Promise<void> {
  if (await worktree.isOnBranch()) {
    const visited = lastVisited(worktree);
    if (!visited || visited === tip || !(await worktree.isAncestor(from, visited))) return;
    const refs = await worktree.git(['for-each-ref', '--contains', visited, '--format=%(refname)', 'refs/heads']);
    const made = readIfPresent(join(worktree.gitDir, 'logs', 'HEAD'))?.match(new RegExp(` ${visited} .*\tcommit`));
    // Only what was committed here and left behind: another run's branch may have been merely looked at.
    if (!made || refs.split('\n').includes(worktree.ref)) return;
    const state = await snapshot(worktree, 'chore: keep uncommitted work');
    if (await worktree.isAncestor(state, visited)) await discardChanges(worktree, visited);
    else await mergeStray(worktree, state, visited);
    return;
  }
  const head = await worktree.resolve('HEAD');
  if (head && (await worktree.isAncestor(tip, head))) await returnToBranch(worktree, head);
  else await mergeStray(worktree, tip, await snapshot(worktree, 'chore: keep work done on another branch'));
}

/** Commits that hold a private file are taken off the branch; their changes stay, to be committed without it. */
async function dropLeaks(worktree: Worktree, from: string, tip: string): Promise<void> {
  const added = await worktree.git([
    'log',
    '-z',
    '--format=',
    '--name-only',
    '--no-renames',
    '--diff-filter=A',
    `${from}..${tip}`,
  ]);
  if (added.split('\0').some((path) => worktree.notes.isPrivate(path))) await returnToBranch(worktree, from);
}

/** Puts whatever the agent did with git on the run's branch, and returns its tip. `from` is where the agent began. */
export async function adoptOwnCommits(worktree: Worktree, from: string): Promise<string> {
  let tip = await worktree.tip();
  if (!tip) {
    await worktree.git(['update-ref', worktree.ref, from]);
    tip = from;
  }
  await bringBack(worktree, tip, from);
  tip = (await worktree.tip()) ?? tip;
  if (tip === from) return tip;
  if (!(await worktree.isAncestor(from, tip))) await keep(worktree, from);
  await dropLeaks(worktree, from, tip);
  return (await worktree.tip()) ?? tip;
}

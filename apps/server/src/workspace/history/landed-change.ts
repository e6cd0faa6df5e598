// Finds where a run's change came onto a branch, whether it was merged, squashed or picked.
import { basename } from 'node:path';
import { mergeBase } from '../ancestry.ts';
import { type GitOptions, git } from '../git.ts';
import { changesBetween, holdsChange, movesOf } from './held-change.ts';

/** Of the commits that touch the run's files, only so many of the latest are compared with it. */
const MOST_CANDIDATES = 50;
const MOST_PATHS = 200;

/** `forkPoint` is earlier than `base` if the head holds other runs' work too. */
export interface BranchChange {
  forkPoint: string;
  base: string;
  head: string;
}

/** What a branch has gained on its way from one commit to another. */
export interface BranchProgress {
  from: string;
  to: string;
  commits: Set<string>;
  /** Of the files that it has changed, without their folders, which may have been moved. */
  fileNames: Set<string>;
}

export const listCommits = async (args: string[], options: GitOptions): Promise<string[]> =>
  (await git(['rev-list', ...args], options)).split('\n').filter(Boolean);

const changedPaths = async (from: string, to: string, options: GitOptions): Promise<string[]> => [
  ...(await changesBetween(from, to, options)).keys(),
];

/** The paths that a run changes, and the names that `tip` has moved them to. */
export async function pathsOfChange({ base, head }: BranchChange, tip: string, options: GitOptions): Promise<string[]> {
  const own = await changesBetween(base, head, options);
  const changes = await changesBetween(base, tip, options);
  return [...(await movesOf([...own.values()], { from: base, to: tip, changes }, options)).values(), ...own.keys()];
}

export async function readProgress(from: string, to: string, options: GitOptions): Promise<BranchProgress> {
  const commits = new Set(await listCommits([to, `^${from}`], options));
  return {
    from,
    to,
    commits,
    fileNames: new Set((await changedPaths(from, to, options)).map((path) => basename(path))),
  };
}

/** The head itself after a fast-forward, or else the branch's own commit that brought it in. */
async function mergeOf(head: string, { from, to }: BranchProgress, options: GitOptions): Promise<string> {
  const own = await listCommits(['--first-parent', to, `^${from}`], options);
  const holders = new Set([head, ...(await listCommits(['--ancestry-path', `${head}..${to}`], options))]);
  return own.findLast((commit) => holders.has(commit)) ?? to;
}

/** The branch's own commits after `since` that touch the paths, oldest first. */
async function commitsTouching(paths: string[], since: string[], to: string, options: GitOptions): Promise<string[]> {
  const range = ['--first-parent', `--max-count=${MOST_CANDIDATES}`, to, '--not', ...since];
  const literal = paths.slice(0, MOST_PATHS).map((path) => `:(top,literal)${path}`);
  return (await listCommits([...range, '--', ...literal], options)).reverse();
}

/** A change that only takes something back is "held" by any commit that never had that, so those do not count. */
async function hasGained(
  commit: string,
  { forkPoint, base, head }: BranchChange,
  options: GitOptions,
): Promise<boolean> {
  if (!(await holdsChange(commit, base, head, options))) return false;
  if (forkPoint !== base && !(await holdsChange(commit, forkPoint, head, options))) return false;
  const shared = await mergeBase(forkPoint, [commit], options);
  return shared === forkPoint || shared === null || !(await holdsChange(shared, base, head, options));
}

export const lacksAllOf = (commit: string, { base, head }: BranchChange, options: GitOptions): Promise<boolean> =>
  holdsChange(commit, head, base, options);

/** Among other edits to the same lines, only git's own message tells a revert from one more edit. */
async function saysItReverts(commit: string, landing: string, options: GitOptions): Promise<boolean> {
  return (await git(['cat-file', 'commit', commit], options)).includes(`This reverts commit ${landing}`);
}

/** The first of the branch's new commits that holds the whole change. Null if none does, or the change was reverted. */
export async function findLanding(
  change: BranchChange,
  progress: BranchProgress,
  options: GitOptions,
): Promise<string | null> {
  const { base, head } = change;
  const paths = await changedPaths(base, head, options);
  const merge = progress.commits.has(head) ? await mergeOf(head, progress, options) : null;
  if (merge === null) {
    const differing = new Set((await changedPaths(base, progress.to, options)).map((path) => basename(path)));
    if (paths.length === 0 || !paths.every((path) => differing.has(basename(path)))) return null;
  }
  // A merge can leave out all that it merges, as `--strategy=ours` does.
  let landing = merge !== null && (await lacksAllOf(merge, change, options)) ? null : merge;
  const names = await pathsOfChange(change, progress.to, options);
  for (const commit of await commitsTouching(names, [merge ?? progress.from, head], progress.to, options)) {
    if (landing === null) landing = (await hasGained(commit, change, options)) ? commit : null;
    else if ((await saysItReverts(commit, landing, options)) || (await lacksAllOf(commit, change, options)))
      landing = null;
  }
  return landing;
}

// Finds where a run's change came onto a branch, whether it was merged, squashed or picked.
import { type GitOptions, git } from './git.ts';
import { changesBetween, holdsChange } from './held-change.ts';

/** Of the commits that touch the run's files, only so many of the latest are compared with it. */
const MOST_CANDIDATES = 50;
const MOST_PATHS = 200;

/** `forkPoint` is earlier than `base` if the head holds other runs' work too. */
export interface RunChange {
  forkPoint: string;
  base: string;
  head: string;
}

/** What a branch has gained on its way from one commit to another. */
export interface BranchProgress {
  from: string;
  to: string;
  commits: Set<string>;
  paths: Set<string>;
}

const listCommits = async (args: string[], options: GitOptions): Promise<string[]> =>
  (await git(['rev-list', ...args], options)).split('\n').filter(Boolean);

export const changedPaths = async (from: string, to: string, options: GitOptions): Promise<string[]> => [
  ...(await changesBetween(from, to, options)).keys(),
];

export async function readProgress(from: string, to: string, options: GitOptions): Promise<BranchProgress> {
  const commits = new Set(await listCommits([to, `^${from}`], options));
  return { from, to, commits, paths: new Set(await changedPaths(from, to, options)) };
}

/** The head itself after a fast-forward, or else the branch's own commit that brought it in. */
async function mergeOf(head: string, { from, to }: BranchProgress, options: GitOptions): Promise<string> {
  const own = await listCommits(['--first-parent', to, `^${from}`], options);
  const holders = new Set([head, ...(await listCommits(['--ancestry-path', `${head}..${to}`], options))]);
  return own.findLast((commit) => holders.has(commit)) ?? to;
}

/** The first of the branch's new commits that holds the whole change. Null if none does, or the change was reverted. */
export async function findLanding(
  { forkPoint, base, head }: RunChange,
  progress: BranchProgress,
  options: GitOptions,
): Promise<string | null> {
  if (progress.commits.has(head)) return mergeOf(head, progress, options);
  const paths = await changedPaths(base, head, options);
  const differing = await changesBetween(base, progress.to, options);
  if (!paths.every((path) => differing.has(path))) return null;

  const range = ['--first-parent', `--max-count=${MOST_CANDIDATES}`, progress.to, `^${progress.from}`, `^${head}`];
  const literal = paths.slice(0, MOST_PATHS).map((path) => `:(top,literal)${path}`);
  for (const commit of (await listCommits([...range, '--', ...literal], options)).reverse()) {
    // A change that only takes back some of an earlier run's is "held" by any commit that lacks that run.
    const holdsEarlierRuns = forkPoint === base || (await holdsChange(commit, forkPoint, head, options));
    if (holdsEarlierRuns && (await holdsChange(commit, base, head, options))) return commit;
  }
  return null;
}

// Reads what a head that holds someone else's commits means for its run.
import type { HeadFindings } from '../../core/model/results.ts';
import type { RunRecord } from '../../core/model/run.ts';
import { isAncestor, mergeBase } from '../ancestry.ts';
import { isProvisional } from '../commits/provisional.ts';
import { type GitOptions, git } from '../git.ts';

/** The tips of the base branch and of its copies from a remote, by their refs. */
export async function tipsOfBase(baseRef: string, options: GitOptions): Promise<Map<string, string>> {
  const format = '--format=%(refname) %(objectname) %(upstream)';
  const ref = `refs/heads/${baseRef}`;
  const lines = (await git(['for-each-ref', format, ref, 'refs/remotes'], options)).split('\n');
  const refs = lines.map((line) => line.split(' '));
  const wanted = [ref, refs.find(([name]) => name === ref)?.[2], `refs/remotes/origin/${baseRef}`];
  return new Map(refs.flatMap(([name, tip = '']) => (name && wanted.includes(name) ? [[name, tip] as const] : [])));
}

const byRun = ({ id }: Pick<RunRecord, 'id'>): string => `--grep=^Countersign-Run: ${id}$`;

/** The latest commit between the run's base and `tip` that was made for the run. */
export async function lastCommitOf(
  run: Pick<RunRecord, 'id' | 'base'>,
  tip: string,
  options: GitOptions,
): Promise<string | null> {
  return (await git(['rev-list', '--topo-order', '-1', byRun(run), tip, `^${run.base}`, '--'], options)) || null;
}

/**
 * For a head that is on the base branch itself: the latest of its commits from before the run's own, which a person has
 * then merged. `head` if it has none of the run's, as after a reset.
 */
async function beforeOwnCommits(run: RunRecord, head: string, options: GitOptions): Promise<string> {
  const list = async (...args: string[]): Promise<string[]> =>
    (await git(['rev-list', '--topo-order', '--parents', ...args, '--'], options)).split('\n').filter(Boolean);
  const oldest = (await list(byRun(run), head, `^${run.base}`)).at(-1);
  if (oldest === undefined) return head;
  const later = await list('--ancestry-path', `${oldest.split(' ')[0]}..${head}`);
  const commits = [...later, oldest].map((line) => line.split(' '));
  const own = new Set(commits.map(([id]) => id));
  const others = commits.flatMap(([, ...parents]) => parents.filter((parent) => !own.has(parent)));
  return (await git(['merge-base', '--independent', ...others], options)).split('\n')[0] ?? head;
}

async function newBaseOf(
  run: RunRecord,
  head: string,
  options: GitOptions,
): Promise<{ base: string; forkPoint: string | null } | null> {
  if (run.baseRef === null) return null;
  const tips = [...(await tipsOfBase(run.baseRef, options))];
  const own = `refs/heads/${run.baseRef}`;
  const local = tips.flatMap(([ref, tip]) => (ref === own ? tip : []));
  const remote = tips.flatMap(([ref, tip]) => (ref === own ? [] : tip));
  // A pull request would publish the commits that only the local branch has, so they stay part of its change.
  const shared = await mergeBase(
    head,
    run.settings.deliver === 'pull_request' ? remote : [...local, ...remote],
    options,
  );
  const base = shared === head ? await beforeOwnCommits(run, head, options) : shared;
  if (base === null || base === run.base) return null;

  // The base can be ahead of its branch, as when it holds other runs' work. That stands while nothing new came in.
  const isKnown = (await isAncestor(base, run.base, options)) || (await isAncestor(base, run.head, options));
  if (isKnown && (await isAncestor(run.base, head, options))) return null;
  return { base, forkPoint: await mergeBase(shared === head ? base : head, local, options) };
}

export async function inspectHead(run: RunRecord, head: string, options: GitOptions): Promise<HeadFindings> {
  const moved = await newBaseOf(run, head, options);
  const changes = await git(
    ['diff-tree', '-r', '--raw', '--ignore-submodules=none', moved?.base ?? run.base, head],
    options,
  );
  const commit = await git(['log', '-1', '--no-show-signature', '--format=%T%x00%B', head, '--'], options);
  const [tree = '', message = ''] = commit.split('\0');
  return {
    isProvisional: isProvisional({ tree, message }),
    newBase: moved && { ...moved, differsFromBase: changes !== '' },
    movesSubmodule: /^:\d+ 160000 /m.test(changes),
  };
}

// Moves one of the user's branches. It is the only code that writes to the user's checkout.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type GitExit, type GitOptions, git, outputOf, tryGit } from './git.ts';
import { repositories } from './history.ts';
import { readIfPresent } from './layout.ts';
import type { WorktreeLocation } from './worktree.ts';

export interface BranchMove {
  branch: string;
  from: string;
  /** A descendant of `from`. */
  to: string;
}

/** `raced`: the branch is no longer at `from`. */
export type FastForwardResult = { status: 'moved' | 'raced' } | { status: 'refused'; message: string };

type Repository = Pick<WorktreeLocation, 'repo' | 'commonDir' | 'env'>;

const LISTED = 10;
const LOCK_ATTEMPTS = 5;
const LOCK_WAIT_MS = 200;

/** The paths that differ between two commits, or between one commit and the checkout's files. */
async function changedPaths(checkout: GitOptions, ...commits: string[]): Promise<Set<string>> {
  const options = ['-z', '--name-only', '--no-renames', '--no-relative', '--ignore-submodules=all'];
  return new Set((await git(['diff', ...options, ...commits, '--'], checkout)).split('\0').filter(Boolean));
}

export async function isAncestor({ repo, env }: Repository, ancestor: string, commit: string): Promise<boolean> {
  const args = ['merge-base', '--is-ancestor', ancestor, commit];
  const exit = await tryGit(args, { cwd: repo, env });
  if (exit.code !== 1) outputOf(args, exit);
  return exit.code === 0;
}

async function checkoutsOf({ repo, commonDir, env }: Repository, ref: string): Promise<string[]> {
  const records = (await git(['worktree', 'list', '--porcelain'], { cwd: repo, env })).split('\n\n');
  return (
    records
      .filter((record) => record.split('\n').includes(`branch ${ref}`))
      .map((record) => record.slice('worktree '.length, record.indexOf('\nHEAD ')))
      // Where the git folder is separate from its checkout, as a submodule's is, git lists that folder instead of the
      // checkout.
      .map((path) => (path === commonDir ? repo : path))
      .filter((path) => existsSync(join(path, '.git')))
  );
}

/**
 * During a rebase HEAD is detached, so git does not list the branch as checked out. But the rebase could not finish if
 * the branch moved.
 */
function isBeingRebased({ commonDir }: Repository, ref: string): boolean {
  const linked = join(commonDir, 'worktrees');
  const gitDirs = [commonDir, ...(existsSync(linked) ? readdirSync(linked) : []).map((name) => join(linked, name))];
  return gitDirs.some((gitDir) =>
    ['rebase-merge', 'rebase-apply'].some((state) => readIfPresent(join(gitDir, state, 'head-name'))?.trim() === ref),
  );
}

/**
 * The user's uncommitted changes to files that the move touches. Git itself protects untracked and ignored files, but
 * would bring back a file that the user has deleted.
 */
async function uncommittedInTheWay(checkout: GitOptions, { from, to }: BranchMove): Promise<string[]> {
  const touched = await changedPaths(checkout, from, to);
  const changed = [...(await changedPaths(checkout, from))].filter((path) => touched.has(path));
  if (changed.length === 0) return [];
  // A file that already has its new content was written by an earlier attempt that was interrupted.
  const unfinished = await changedPaths(checkout, to);
  return changed.filter((path) => unfinished.has(path));
}

/** An editor that watches the checkout takes git's locks for a moment now and then. */
async function gitRetryingOnLocks(args: string[], options: GitOptions): Promise<GitExit> {
  for (let attempt = 1; ; attempt++) {
    const exit = await tryGit(args, options);
    if (exit.code === 0 || attempt === LOCK_ATTEMPTS || !exit.stderr.includes('.lock')) return exit;
    await sleep(LOCK_WAIT_MS);
  }
}

/** Moves a branch forward if it is still at `from`, with its checkout, and never over uncommitted work. */
export async function fastForward(repository: Repository, move: BranchMove): Promise<FastForwardResult> {
  const { repo, env } = repository;
  const { branch, from, to } = move;
  const ref = `refs/heads/${branch}`;
  const hasMoved = async (): Promise<boolean> => (await repositories.tip(repo, branch)) !== from;
  const refuse = async (message: string): Promise<FastForwardResult> =>
    (await hasMoved()) ? { status: 'raced' } : { status: 'refused', message };

  if (isBeingRebased(repository, ref)) return refuse(`${branch} is being rebased. Finish that, then resume the run.`);
  const [path, another] = await checkoutsOf(repository, ref);
  if (another)
    return refuse(`${branch} is checked out twice, in ${path} and ${another}. Switch one to another branch.`);
  if (!path) {
    const exit = await gitRetryingOnLocks(['update-ref', '-m', 'countersign: merge', ref, to, from], {
      cwd: repo,
      env,
    });
    return exit.code === 0 ? { status: 'moved' } : refuse(`${branch} could not be moved: ${exit.stderr}`);
  }

  const checkout = { cwd: path, env, config: [`branch.${branch}.mergeOptions=`, 'diff.autoRefreshIndex=true'] };
  const files = await uncommittedInTheWay(checkout, move);
  if (files.length > 0) {
    const more = files.length > LISTED ? ` and ${files.length - LISTED} more` : '';
    const names = `${files.slice(0, LISTED).join(', ')}${more}`;
    return refuse(
      `Merging would touch your uncommitted changes in ${path}: ${names}. Commit or stash them, then resume the run.`,
    );
  }
  if (await hasMoved()) return { status: 'raced' };
  const options = ['--quiet', '--ff-only', '--no-overwrite-ignore', '--no-autostash', '--no-verify-signatures'];
  const exit = await gitRetryingOnLocks(['merge', ...options, to], checkout);
  return exit.code === 0
    ? { status: 'moved' }
    : refuse(`Your checkout ${path} could not be fast-forwarded. ${exit.stderr}`);
}

// Moves one of the user's branches together with its checkout, or changes nothing.

import { existsSync, lstatSync, readdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { writeAtomically } from '../files/json-file.ts';
import { describeHeldLock, type GitOptions, git, tryGit } from '../git.ts';
import { splitList } from '../git-output.ts';
import { repositories } from '../history/git-repositories.ts';
import { gitDirAt, readIfPresent, unfinishedOperation } from '../layout.ts';
import type { WorktreeLocation } from '../worktree.ts';
import { CheckoutUpdate, concludeUpdate, lockIndex, writeNewFiles } from './checkout-update.ts';
import { checkoutsOf } from './checkouts-of-branch.ts';

export interface BranchMove {
  branch: string;
  from: string;
  /** A descendant of `from`. */
  to: string;
  /** A file that records the move while it lasts, for `concludeMove`. */
  journal: string;
}

/** `files` are the user's uncommitted ones that are in the way. */
type Refused = { status: 'refused'; message: string; files?: string[] };

/** `raced`: the branch is no longer at `from`, or another checkout has it now. */
export type FastForwardResult = { status: 'moved' | 'raced' } | Refused;

type Repository = Pick<WorktreeLocation, 'repo' | 'commonDir' | 'env'>;

const LISTED = 10;
const LOCK_ATTEMPTS = 10;
const LOCK_WAIT_MS = 200;

const refused = (message: string): Refused => ({ status: 'refused', message });

const hasMoved = async ({ repo }: Repository, { branch, from }: BranchMove): Promise<boolean> =>
  (await repositories.tip(repo, branch)) !== from;

/** The paths that `git diff` lists for these arguments. */
async function changedPaths(checkout: GitOptions, ...args: string[]): Promise<Set<string>> {
  const options = ['-z', '--name-only', '--no-renames', '--no-relative', '--ignore-submodules=all'];
  return new Set(splitList(await git(['diff', ...options, ...args, '--'], checkout)));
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

/** The user's uncommitted changes to files that the move touches. Git would bring back a file that they deleted. */
async function uncommittedInTheWay(checkout: GitOptions, { from, to }: BranchMove): Promise<string[]> {
  const touched = await changedPaths(checkout, from, to);
  const changed = [...(await changedPaths(checkout, from))].filter((path) => touched.has(path));
  if (changed.length === 0) return [];
  // A file that is staged with its new content already loses nothing.
  const different = await changedPaths(checkout, to);
  return changed.filter((path) => different.has(path));
}

/** What is on disk at a path, or else a file where one of its folders would have to be. */
function occupantOf(checkout: string, path: string): string | null {
  const folder = dirname(path);
  const above = folder === '.' ? null : occupantOf(checkout, folder);
  if (above !== null && !lstatSync(join(checkout, above)).isDirectory()) return above;
  return lstatSync(join(checkout, path), { throwIfNoEntry: false }) ? path : null;
}

/** The user's untracked files where the move adds its own. Git would overwrite those that are ignored. */
async function untrackedInTheWay(checkout: GitOptions, { from, to }: BranchMove): Promise<string[]> {
  const added = await changedPaths(checkout, '--diff-filter=A', from, to);
  const occupied = new Set([...added].flatMap((path) => occupantOf(checkout.cwd, path) ?? []));
  if (occupied.size === 0) return [];
  const paths = [...occupied].map((path) => `:(literal)${path}`);
  return splitList(await git(['ls-files', '-z', '--others', '--', ...paths], checkout));
}

/** Why the checkout that has the branch must be left as it is. */
async function obstacleIn(
  { path, gitDir }: CheckoutUpdate,
  env: NodeJS.ProcessEnv,
  move: BranchMove,
): Promise<Refused | null> {
  const operation = unfinishedOperation(gitDir);
  if (operation)
    return refused(`Your checkout ${path} is in the middle of a ${operation}. Finish that, then resume the run.`);
  const checkout = { cwd: path, env, config: ['diff.autoRefreshIndex=true'] };
  const files = [...(await uncommittedInTheWay(checkout, move)), ...(await untrackedInTheWay(checkout, move))];
  if (files.length === 0) return null;
  const more = files.length > LISTED ? ` and ${files.length - LISTED} more` : '';
  const names = `${files.slice(0, LISTED).join(', ')}${more}`;
  const message = `Merging would touch your uncommitted changes in ${path}: ${names}. Commit or stash them, then resume the run.`;
  return { ...refused(message), files };
}

/**
 * Locks the checkout's index, once nobody holds a lock that the move needs. An editor that watches the checkout takes
 * them for a moment now and then. Returns the lock that stayed in the way, if any.
 */
async function awaitLocks(update: CheckoutUpdate, refLocks: string[]): Promise<string | null> {
  for (let attempt = 1; ; attempt++) {
    const held = refLocks.find(existsSync) ?? (lockIndex(update) ? null : join(update.gitDir, 'index.lock'));
    if (held === null || attempt === LOCK_ATTEMPTS) return held;
    await sleep(LOCK_WAIT_MS);
  }
}

/** Moves the branch, after writing the files if `update`'s checkout has it. Needs the lock on that checkout's index. */
async function moveLocked(
  repository: Repository,
  move: BranchMove,
  update: CheckoutUpdate,
): Promise<FastForwardResult> {
  const { env } = repository;
  const { branch, from, to } = move;
  const ref = `refs/heads/${branch}`;
  if (isBeingRebased(repository, ref)) return refused(`${branch} is being rebased. Finish that, then resume the run.`);
  const [path, another] = await checkoutsOf(repository, ref);
  if (another)
    return refused(`${branch} is checked out twice, in ${path} and ${another}. Switch one to another branch.`);
  if ((path && path !== update.path) || (await hasMoved(repository, move))) return { status: 'raced' };
  if (path) {
    const obstacle = await obstacleIn(update, env, move);
    if (obstacle) return obstacle;
    const failure = await writeNewFiles(update, env);
    if (failure) return refused(`Your checkout ${path} could not be fast-forwarded. ${failure}`);
  }
  // The branch is named, as HEAD may be elsewhere by now: `git switch -c` needs no lock on the index.
  const exit = await tryGit(['update-ref', '-m', 'countersign: merge', ref, to, from], { cwd: update.path, env });
  return exit.code === 0 ? { status: 'moved' } : refused(`${branch} could not be moved: ${exit.stderr}`);
}

/** Completes or takes back the move that `journal` records, if there is one. None of its processes may be alive. */
export async function concludeMove(journal: string, env: NodeJS.ProcessEnv): Promise<void> {
  const text = readIfPresent(journal);
  if (text === null) return;
  await concludeUpdate(CheckoutUpdate.parse(JSON.parse(text)), env);
  rmSync(journal);
}

async function attemptMove(repository: Repository, move: BranchMove): Promise<FastForwardResult> {
  const { branch, from, to, journal } = move;
  const ref = `refs/heads/${branch}`;
  // If no checkout has the branch, the one that the run came from is locked, so that it cannot switch to it meanwhile.
  const [checkout] = await checkoutsOf(repository, ref);
  const path = checkout ?? repository.repo;
  const gitDir = gitDirAt(path);
  if (!gitDir) return refused(`The checkout ${path} has lost its git folder. Mend that, then resume the run.`);

  const update = { path, gitDir, from, to };
  writeAtomically(journal, update);
  try {
    const refLocks = [join(repository.commonDir, `${ref}.lock`), ...(checkout ? [join(gitDir, 'HEAD.lock')] : [])];
    const held = await awaitLocks(update, refLocks);
    if (held === null) return await moveLocked(repository, move, update);
    return refused(describeHeldLock(held));
  } finally {
    await concludeMove(journal, repository.env);
  }
}

/** Moves a branch forward if it is still at `from`, with its checkout, and never over uncommitted work. */
export async function fastForward(repository: Repository, move: BranchMove): Promise<FastForwardResult> {
  const result = await attemptMove(repository, move);
  return result.status === 'refused' && (await hasMoved(repository, move)) ? { status: 'raced' } : result;
}

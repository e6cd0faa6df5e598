// Creates, repairs and removes worktrees.

import { existsSync, lstatSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { moveGitFolderAside } from './commits/staging.ts';
import { removeTree, removeTreeSync, unlock } from './files/folders.ts';
import { git, tryGit } from './git.ts';
import { gitDirOf, looseTip } from './layout.ts';
import { Locks } from './locks.ts';
import { MissingRepository } from './missing-repository.ts';
import { WorktreeNotes } from './notes.ts';
import { restoreMissingFiles } from './outside-changes.ts';
import { SetupFailure } from './setup/setup-failure.ts';
import { Worktree, type WorktreeLocation } from './worktree.ts';

/**
 * One lock for each repository. `git worktree add` can fail while another worktree is half made, or the shared config
 * is locked.
 */
const repositoryLocks = new Locks();

/** Registering writes no file of the project and takes a moment. The repository's other runs wait for it. */
const REGISTER_TIMEOUT_MS = 15_000;

/** The worktree at this location, or null unless it exists with its files checked out. */
export function findWorktree(location: WorktreeLocation): Worktree | null {
  const worktree = registeredWorktree(location);
  if (!worktree || lacksGitFiles(worktree)) return null;
  repairDotGitFile(worktree);
  return worktree;
}

/** A worktree that git knows, whose folder exists, and that was once complete. */
function registeredWorktree(location: WorktreeLocation): Worktree | null {
  unlock(location.path);
  const gitDir =
    existsSync(location.path) && !existsSync(`${location.path}.orphan`)
      ? gitDirOf(location.commonDir, location.path)
      : null;
  const worktree = gitDir ? new Worktree(location, gitDir) : null;
  return worktree?.notes.base === null ? null : worktree;
}

/** Its first checkout did not finish, so it holds no work. */
export function isHalfMade({ notesFile }: WorktreeLocation): boolean {
  const notes = new WorktreeNotes(notesFile);
  return notes.exist && notes.base === null;
}

/** As when the folder was removed, and an editor made it again to save a file. */
const lacksGitFiles = ({ path, gitDir }: Worktree): boolean =>
  !lstatSync(join(path, '.git'), { throwIfNoEntry: false }) || !existsSync(join(gitDir, 'index'));

/** Restores the worktree's `.git` file if an agent changed it, because commands that run in the worktree follow it. */
export function repairDotGitFile(worktree: Worktree): void {
  const file = join(worktree.path, '.git');
  const found = lstatSync(file, { throwIfNoEntry: false });
  const target = found?.isFile() && found.size < 8192 && readFileSync(file, 'utf8').match(/^gitdir: (.+)\n$/)?.[1];
  if (target && resolve(worktree.path, target) === worktree.gitDir) return;
  if (found?.isDirectory()) moveGitFolderAside(worktree, file);
  rmSync(file, { force: true });
  writeFileSync(file, `gitdir: ${worktree.gitDir}\n`, { flag: 'wx' });
}

function registeredAt(location: WorktreeLocation): Worktree {
  const gitDir = gitDirOf(location.commonDir, location.path);
  if (!gitDir) throw new SetupFailure(`git did not register the worktree ${location.path}.`);
  const worktree = new Worktree(location, gitDir);
  worktree.forgetSparsePatterns();
  return worktree;
}

async function register(location: WorktreeLocation, start: string): Promise<Worktree> {
  const { repo, commonDir, path, branch, env } = location;
  const inRepository = { cwd: repo, env, timeoutMs: REGISTER_TIMEOUT_MS };
  const add = ['worktree', 'add', '--quiet', '--no-checkout'];
  const existing = [...add, path, branch];
  await repositoryLocks.exclusive(commonDir, async () => {
    const stale = gitDirOf(commonDir, path);
    if (stale) removeTreeSync(stale);
    const args = looseTip(commonDir, branch) ? existing : [...add, '--no-track', '-b', branch, path, start];
    const exit = await tryGit(args, inRepository);
    if (exit.code === 0) return;
    // Try once more: the branch may exist as a packed ref, or someone else's git may have held a lock for a moment.
    const known = await tryGit(['rev-parse', '--quiet', '--verify', `refs/heads/${branch}`], inRepository);
    await git(known.code === 0 ? existing : args, inRepository);
  });
  return registeredAt(location);
}

/** Registers a worktree that is on no branch, and has no files yet. */
export async function registerDetached(location: WorktreeLocation, commit: string): Promise<Worktree> {
  const { repo, commonDir, path, env } = location;
  const add = ['worktree', 'add', '--quiet', '--no-checkout', '--detach', path, commit];
  const inRepository = { cwd: repo, env, timeoutMs: REGISTER_TIMEOUT_MS };
  await unregister(commonDir, path);
  await repositoryLocks.exclusive(commonDir, async () => {
    // Try once more: someone else's git may have held a lock for a moment.
    if ((await tryGit(add, inRepository)).code !== 0) await git(add, inRepository);
  });
  return registeredAt(location);
}

/** Has git forget a worktree. */
export function unregister(commonDir: string, path: string): Promise<void> {
  return repositoryLocks.exclusive(commonDir, async () => {
    const gitDir = gitDirOf(commonDir, path);
    if (gitDir) await removeTree(gitDir);
  });
}

/**
 * Registers a worktree whose files exist but that git no longer knows. The files are kept, as they may hold uncommitted
 * work. Those that are missing are checked out, as the folder may never have had them.
 */
async function registerExistingFolder(location: WorktreeLocation, start: string, aside: string): Promise<Worktree> {
  if (existsSync(aside)) await removeTree(location.path);
  else renameSync(location.path, aside);
  const worktree = await register(location, start);
  if (!worktree.notes.exist) worktree.notes.record({ base: start, setup: { commands: [], at: start } });
  // The folder has no `.git` file until it is complete, so that a crash leaves it to be completed again.
  if (!lstatSync(join(aside, '.git'), { throwIfNoEntry: false })?.isDirectory())
    rmSync(join(aside, '.git'), { force: true });
  removeTreeSync(location.path);
  renameSync(aside, location.path);
  return complete(worktree);
}

async function complete(worktree: Worktree): Promise<Worktree> {
  await restoreMissingFiles(worktree);
  repairDotGitFile(worktree);
  return worktree;
}

/**
 * Checks out the location's branch, which starts at `start` if it is new. The caller must then record the base in the
 * worktree's notes, which marks it as complete.
 */
export async function makeWorktree(location: WorktreeLocation, start: string, signal?: AbortSignal): Promise<Worktree> {
  if (!existsSync(location.commonDir)) throw new MissingRepository(location.repo);
  const registered = registeredWorktree(location);
  if (registered) return complete(registered);
  const aside = `${location.path}.orphan`;
  const hasFiles = existsSync(location.path) && readdirSync(location.path).some((name) => name !== '.git');
  if (existsSync(aside) || (hasFiles && !isHalfMade(location))) return registerExistingFolder(location, start, aside);

  new WorktreeNotes(location.notesFile).reset();
  if (existsSync(location.path)) await removeTree(location.path);
  const worktree = await register(location, start);
  await worktree.git(['reset', '--quiet', '--hard'], { signal });
  return worktree;
}

export async function removeWorktree({ path, commonDir, notesFile }: WorktreeLocation): Promise<void> {
  // Renamed first, so that a removal cut short cannot be taken for an agent's deletions.
  const removed = `${path}.removed`;
  await removeTree(removed);
  if (existsSync(path)) renameSync(path, removed);
  await unregister(commonDir, path);
  new WorktreeNotes(notesFile).erase();
  await removeTree(removed);
}

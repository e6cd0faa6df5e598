// Makes, mends and removes worktrees.
import { existsSync, lstatSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { missingIdentity } from './config.ts';
import { git, tryGit } from './git.ts';
import { gitDirOf, looseTip, readIfPresent } from './layout.ts';
import { Locks } from './locks.ts';
import { WorktreeNotes } from './notes.ts';
import { setAside } from './staging.ts';
import { type Site, Worktree } from './worktree.ts';

/** A worktree cannot be made fit for work. The message names the cause and the cure. */
export class SetupFailure extends Error {
  constructor(
    message: string,
    readonly output = '',
  ) {
    super(message);
  }
}

export const missingRepository = (repo: string): Error =>
  new Error(`The git repository ${repo} is missing. Put it back, then resume the run.`);

/** Git trips over a neighbour's half-made worktree, and over its lock on the shared settings. */
const repositories = new Locks();

/** The site's worktree, if it is there with its files checked out. */
export function findWorktree(site: Site): Worktree | null {
  const gitDir =
    existsSync(site.path) && !existsSync(`${site.path}.orphan`) ? gitDirOf(site.commonDir, site.path) : null;
  if (!gitDir) return null;
  const worktree = new Worktree(site, gitDir);
  if (worktree.notes.base === null) return null;
  relink(worktree);
  return worktree;
}

/** Puts back a `.git` file that was changed, as commands in the worktree follow it. */
export function relink(worktree: Worktree): void {
  const file = join(worktree.path, '.git');
  const found = lstatSync(file, { throwIfNoEntry: false });
  const target = found?.isFile() && found.size < 8192 && readFileSync(file, 'utf8').match(/^gitdir: (.+)\n$/)?.[1];
  if (target && resolve(worktree.path, target) === worktree.gitDir) return;
  if (found?.isDirectory()) setAside(worktree, file);
  rmSync(file, { force: true });
  writeFileSync(file, `gitdir: ${worktree.gitDir}\n`, { flag: 'wx' });
}

async function register(site: Site, start: string): Promise<Worktree> {
  const { repo, commonDir, path, branch, env } = site;
  const place = { cwd: repo, env };
  const add = ['worktree', 'add', '--quiet', '--no-checkout'];
  const existing = [...add, path, branch];
  await repositories.exclusive(commonDir, async () => {
    const stale = gitDirOf(commonDir, path);
    if (stale) rmSync(stale, { recursive: true, force: true });
    const args = looseTip(commonDir, branch) ? existing : [...add, '--no-track', '-b', branch, path, start];
    const exit = await tryGit(args, place);
    if (exit.code === 0) return;
    // The branch may be there after all, packed; or a git that is not ours was in the way for a moment.
    const known = await tryGit(['rev-parse', '--quiet', '--verify', `refs/heads/${branch}`], place);
    await git(known.code === 0 ? existing : args, place);
  });
  const gitDir = gitDirOf(commonDir, path);
  if (!gitDir) throw new SetupFailure(`git did not register the worktree ${path}.`);
  return new Worktree(site, gitDir);
}

/** Registers a worktree anew whose files are there, and may hold work that is nowhere else. */
async function adoptOrphan(site: Site, start: string, aside: string): Promise<Worktree> {
  if (existsSync(aside)) await rm(site.path, { recursive: true, force: true });
  else renameSync(site.path, aside);
  const worktree = await register(site, start);
  await worktree.git(['read-tree', 'HEAD']);
  rmSync(site.path, { recursive: true });
  renameSync(aside, site.path);
  relink(worktree);
  if (!worktree.notes.exist) worktree.notes.record({ base: start, setup: { commands: [], at: start } });
  return worktree;
}

/** Checks out the site's branch, which starts at `start` if it is new. The notes have no base until the caller says. */
export async function makeWorktree(site: Site, start: string, signal?: AbortSignal): Promise<Worktree> {
  if (!existsSync(site.commonDir)) throw missingRepository(site.repo);
  const notes = new WorktreeNotes(site.notesFile);
  const aside = `${site.path}.orphan`;
  const isHalfMade = notes.exist && notes.base === null;
  const hasFiles = existsSync(site.path) && readdirSync(site.path).some((name) => name !== '.git');
  if (existsSync(aside) || (hasFiles && !isHalfMade)) return adoptOrphan(site, start, aside);

  notes.record({ base: null, setup: null, privatePaths: [] });
  if (existsSync(site.path)) await rm(site.path, { recursive: true });
  const worktree = await register(site, start);
  await worktree.git(['reset', '--quiet', '--hard'], { signal });
  return worktree;
}

/** Merges the commits of the runs that this one comes after. */
export async function include(worktree: Worktree, commits: string[]): Promise<void> {
  for (const commit of commits) {
    const config = missingIdentity(await worktree.config());
    const options = ['--ff', '--no-gpg-sign', '--no-verify-signatures', '--no-autostash'];
    const merge = await worktree.tryGit(['merge', ...options, '-m', `chore: merge ${commit.slice(0, 12)}`, commit], {
      config,
    });
    if (merge.code === 0) continue;
    await worktree.git(['reset', '--quiet', '--hard']);
    throw new SetupFailure(
      `Commit ${commit.slice(0, 12)}, which this run comes after, does not merge into its base.`,
      `${merge.stdout}${merge.stderr}`,
    );
  }
}

export async function fetchSubmodules(worktree: Worktree, signal?: AbortSignal): Promise<void> {
  if (!existsSync(join(worktree.path, '.gitmodules'))) return;
  const update = ['submodule', 'update', '--quiet', '--checkout'];
  const run = async (args: string[], config: string[] = []): Promise<void> => {
    const { code, stderr } = await worktree.tryGit(args, { config, signal });
    signal?.throwIfAborted();
    if (code !== 0) throw new SetupFailure(`A submodule could not be fetched: ${stderr.split('\n')[0]}`, stderr);
  };
  // Git refuses local paths for submodules, as a stranger may have named them. Those the user has set up are known.
  await run(update, ['protocol.file.allow=always']);
  const unknown = await worktree.git(['submodule', 'status', '--cached', '--recursive']);
  if (!/^-/m.test(unknown)) return;
  // Switching them on for this command alone leaves the user's settings as they are.
  await run([...update, '--recursive'], ['submodule.active=.']);
}

/** Without git-lfs, a checkout holds pointers in place of the files, and good code looks broken. */
export async function usesLfs(worktree: Worktree): Promise<boolean> {
  // Most repositories have no attributes at all, which the index shows without starting git.
  if (!readIfPresent(join(worktree.gitDir, 'index'))?.includes('gitattributes')) return false;
  return worktree.holds(['grep', '--quiet', '--cached', '-E', '^[^#]*filter=lfs', '--', ':(glob)**/.gitattributes']);
}

export async function removeWorktree({ path, commonDir, notesFile }: Site): Promise<void> {
  // Renamed first, so that a removal cut short cannot be taken for an agent's deletions.
  const removed = `${path}.removed`;
  await rm(removed, { recursive: true, force: true });
  if (existsSync(path)) renameSync(path, removed);
  await repositories.exclusive(commonDir, async () => {
    const gitDir = gitDirOf(commonDir, path);
    if (gitDir) await rm(gitDir, { recursive: true, force: true });
  });
  new WorktreeNotes(notesFile).erase();
  await rm(removed, { recursive: true, force: true });
}

/** Removes a worktree that holds nobody's work, and its branch. */
export async function removeScratchWorktree(site: Site): Promise<void> {
  if (!existsSync(site.notesFile)) return;
  await git(['update-ref', '-d', `refs/heads/${site.branch}`], { cwd: site.repo, env: site.env });
  await removeWorktree(site);
}

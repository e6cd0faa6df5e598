// Reads git's own files, where that is safe and saves starting a process.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';

const HASH = /^[0-9a-f]{40}([0-9a-f]{24})?$/;

export function readIfPresent(path: string): string | null {
  try {
    // Asking first is several times cheaper than the exception.
    return statSync(path, { throwIfNoEntry: false }) ? readFileSync(path, 'utf8') : null;
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'EISDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return null;
    throw error;
  }
}

/** The folder with a checkout's objects and refs. The checkout may itself be a linked worktree or a submodule. */
export function commonDirOf(repo: string): string | null {
  const dotGit = join(repo, '.git');
  if (statSync(dotGit, { throwIfNoEntry: false })?.isDirectory()) return dotGit;
  const target = readIfPresent(dotGit)?.match(/^gitdir: (.+)/)?.[1];
  if (!target) return null;
  const gitDir = resolve(repo, target);
  return resolve(gitDir, readIfPresent(join(gitDir, 'commondir'))?.trim() ?? '.');
}

/** A linked worktree's own git folder, found from the repository's side: its `.git` file is an agent's to edit. */
export function gitDirOf(commonDir: string, worktree: string): string | null {
  const parent = join(commonDir, 'worktrees');
  const name = basename(worktree);
  const owns = (entry: string): boolean => {
    const link = readIfPresent(join(parent, entry, 'gitdir'))?.replace(/\n$/, '');
    return link !== undefined && resolve(parent, entry, link) === join(worktree, '.git');
  };
  if (owns(name)) return join(parent, name);
  if (!statSync(parent, { throwIfNoEntry: false })) return null;
  // Git adds a number to a name that is taken.
  const entry = readdirSync(parent).find((candidate) => candidate.startsWith(name) && owns(candidate));
  return entry ? join(parent, entry) : null;
}

/** Null says nothing about the branch: it may be packed, or in a reftable. */
export function looseTip(commonDir: string, branch: string): string | null {
  const text = readIfPresent(join(commonDir, 'refs', 'heads', branch))?.trim();
  return text && HASH.test(text) ? text : null;
}

/** Version 2 of the index with SHA-1 hashes, which is what git writes unless told otherwise. See gitformat-index(5). */
const INDEX = { headerBytes: 12, flagsAt: 60, pathAt: 62, assumeUnchanged: 0x8000, pathLength: 0xfff };

/** False only if the index plainly has no file marked assume-unchanged or skip-worktree (which needs version 3). */
export function mayHaveMarkedFiles(gitDir: string): boolean {
  const file = join(gitDir, 'index');
  if (!existsSync(file)) return false;
  const index = readFileSync(file);
  if (index.length < INDEX.headerBytes || index.readUInt32BE(4) !== 2) return true;
  let at = INDEX.headerBytes;
  for (let left = index.readUInt32BE(8); left > 0; left--) {
    const end = index.indexOf(0, at + INDEX.pathAt);
    if (end < 0) return true;
    const flags = index.readUInt16BE(at + INDEX.flagsAt);
    // A length that does not fit means another kind of hash.
    if (flags & INDEX.assumeUnchanged || (flags & INDEX.pathLength) !== end - at - INDEX.pathAt) return true;
    at += Math.ceil((end + 1 - at) / 8) * 8;
  }
  // A split index has its other entries in a second file.
  return index.toString('latin1', at, at + 4) === 'link';
}

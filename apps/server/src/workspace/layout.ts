// Finds git's folders and refs by reading its files.

import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { hasCode } from '../error-code.ts';

const HASH = /^[0-9a-f]{40}([0-9a-f]{24})?$/;

export function readIfPresent(path: string): string | null {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'EISDIR')) return null;
    throw error;
  }
}

/** The folder with a checkout's HEAD and index, as its `.git` names it. */
export function gitDirAt(checkout: string): string | null {
  const dotGit = join(checkout, '.git');
  if (statSync(dotGit, { throwIfNoEntry: false })?.isDirectory()) return dotGit;
  const target = readIfPresent(dotGit)?.match(/^gitdir: (.+)/)?.[1];
  return target ? resolve(checkout, target) : null;
}

/**
 * The folder with a checkout's objects and refs. The checkout may itself be a linked worktree or a submodule. Null
 * if no repository is there, whatever folders are.
 */
export function commonDirOf(repo: string): string | null {
  const gitDir = gitDirAt(repo);
  const commonDir = gitDir && resolve(gitDir, readIfPresent(join(gitDir, 'commondir'))?.trim() ?? '.');
  return commonDir && existsSync(join(commonDir, 'HEAD')) ? commonDir : null;
}

/** By the file or folder that git keeps while each lasts. */
export const OPERATIONS: Record<string, string> = {
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  sequencer: 'cherry-pick or revert',
  MERGE_HEAD: 'merge',
};

/** What git has begun in a checkout, and waits for someone to finish. */
export function unfinishedOperation(gitDir: string): string | null {
  return Object.entries(OPERATIONS).find(([name]) => existsSync(join(gitDir, name)))?.[1] ?? null;
}

/**
 * A linked worktree's own git folder. It is found from the repository's side, because an agent can edit the worktree's
 * `.git` file.
 */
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

/** Where the repository's linked worktrees are, or were. `isWanted` is given git's name for each. */
export function linkedWorktrees(commonDir: string, isWanted: (name: string) => boolean = () => true): string[] {
  const parent = join(commonDir, 'worktrees');
  return (existsSync(parent) ? readdirSync(parent) : []).filter(isWanted).flatMap((name) => {
    const link = readIfPresent(join(parent, name, 'gitdir'))?.replace(/\n$/, '');
    return link ? dirname(resolve(parent, name, link)) : [];
  });
}

/** The branch's commit, if its ref is a file of its own. On null, ask git: the ref may be packed, or in a reftable. */
export function looseTip(commonDir: string, branch: string): string | null {
  const text = readIfPresent(join(commonDir, 'refs', 'heads', branch))?.trim();
  return text && HASH.test(text) ? text : null;
}

/** The branch's commit, if `git gc` has packed its ref and nothing has moved it since. */
export function packedTip(commonDir: string, branch: string): string | null {
  if (existsSync(join(commonDir, 'refs', 'heads', branch))) return null;
  const packed = readIfPresent(join(commonDir, 'packed-refs')) ?? '';
  const end = packed.indexOf(` refs/heads/${branch}\n`);
  const hash = end < 0 ? '' : packed.slice(packed.lastIndexOf('\n', end) + 1, end);
  return HASH.test(hash) ? hash : null;
}

// A Node package from git brings settings and a build of its own, which an install treats unlike a registry's package.
import { isLockFile } from '../../core/patterns/file-kinds.ts';
import type { Worktree } from '../worktree.ts';

/** How the lock files of npm, pnpm, Yarn and Bun name such a source. */
const GIT_SOURCE = String.raw`git\+[a-z]+:|git://|git@[a-z][^:/ ]*\.[a-z]+[:/]|(github|gitlab|bitbucket|gist):[^ ]|codeload\.github|\.git#|#commit=|type: git\}`;
const LOCK_FILES = ['*lock*', '*npm-shrinkwrap.json'];

export async function changesGitDependency(worktree: Worktree, from: string, to: string): Promise<boolean> {
  const search = ['diff-tree', '-r', '-z', '--name-only', '--text', `-G${GIT_SOURCE}`, from, to, '--', ...LOCK_FILES];
  return (await worktree.git(search)).split('\0').some(isLockFile);
}

export async function hasGitDependency(worktree: Worktree, commit: string): Promise<boolean> {
  const found = await worktree.askGit(['grep', '-lzE', GIT_SOURCE, commit, '--', ...LOCK_FILES]);
  return (found ?? '').split('\0').some((name) => isLockFile(name.slice(commit.length + 1)));
}

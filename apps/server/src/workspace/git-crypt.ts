// Git-crypt keeps its keys in the git folder of the checkout that was unlocked, and looks for them in no other.
import { existsSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { commonDirOf, gitDirAt } from './layout.ts';

/** How a file begins that git-crypt has encrypted. */
export const ENCRYPTED = '\0GITCRYPT\0';

/** The folder with the keys, if the checkout or the repository's main one is unlocked. */
export function gitCryptFolder(repo: string, gitDir = gitDirAt(repo)): string | null {
  const folders = [gitDir, commonDirOf(repo)].flatMap((each) => (each ? join(each, 'git-crypt') : []));
  return folders.find((folder) => existsSync(join(folder, 'keys'))) ?? null;
}

/** A link and no copy, so that locking the checkout takes the keys from every worktree. */
export function linkGitCryptKeys(repo: string, gitDir: string): void {
  const [keys, link] = [gitCryptFolder(repo), join(gitDir, 'git-crypt')];
  if (!keys || existsSync(link)) return;
  rmSync(link, { force: true });
  symlinkSync(keys, link);
}

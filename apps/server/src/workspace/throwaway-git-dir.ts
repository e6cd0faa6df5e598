import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import type { Worktree } from './worktree.ts';

/**
 * Makes `folder` a throwaway repository that looks like the worktree's own, to be mounted in its place. Hooks such as
 * lint-staged stash and stage, and setup installs hooks, which they cannot do in a git folder that the sandbox keeps
 * read-only. Only what they do to the files counts. False for a repository whose refs are not plain files.
 */
export function makeThrowawayGitDir(worktree: Worktree, folder: string): boolean {
  const { commonDir } = worktree.location;
  if (existsSync(join(commonDir, 'reftable'))) return false;

  cpSync(worktree.gitDir, folder, {
    recursive: true,
    filter: (path) => !['commondir', 'gitdir'].some((name) => path === join(worktree.gitDir, name)),
  });
  mkdirSync(join(folder, 'objects', 'info'), { recursive: true });
  writeFileSync(join(folder, 'objects', 'info', 'alternates'), `${join(commonDir, 'objects')}\n`);
  for (const name of ['config', 'hooks', 'info', 'packed-refs', join('refs', 'heads')]) {
    // The folder's own content, should it be a link.
    if (existsSync(join(commonDir, name)))
      cpSync(realpathSync(join(commonDir, name)), join(folder, name), { recursive: true, force: false });
  }
  const path = worktree.path.replace(/["\\]/g, '\\$&');
  appendFileSync(join(folder, 'config'), `\n[core]\n\tbare = false\n\tworktree = "${path}"\n`);

  const refs = readdirSync(join(commonDir, 'refs')).filter((name) => name === 'tags' || name === 'remotes');
  for (const name of ['shallow', ...refs.map((kind) => join('refs', kind))]) {
    if (existsSync(join(commonDir, name)) && !existsSync(join(folder, name))) {
      symlinkSync(join(commonDir, name), join(folder, name));
    }
  }
  return true;
}

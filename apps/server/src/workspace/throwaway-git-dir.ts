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
 * Makes `folder` a throwaway copy of the worktree's git folder, to be mounted in its place in the sandbox. The real one
 * is read-only there, but hooks such as lint-staged stash and stage, and setup installs hooks. Only their changes to
 * the worktree's files last. Returns false for a repository that keeps its refs in a reftable.
 */
export function makeThrowawayGitDir(worktree: Worktree, folder: string): boolean {
  const { commonDir, confinedSettings } = worktree.location;
  if (existsSync(join(commonDir, 'reftable'))) return false;

  cpSync(worktree.gitDir, folder, {
    recursive: true,
    filter: (path) => !['commondir', 'gitdir'].some((name) => path === join(worktree.gitDir, name)),
  });
  mkdirSync(join(folder, 'objects', 'info'), { recursive: true });
  writeFileSync(join(folder, 'objects', 'info', 'alternates'), `${join(commonDir, 'objects')}\n`);
  if (confinedSettings) cpSync(confinedSettings, join(folder, 'config'));
  for (const name of ['config', 'hooks', 'info', 'packed-refs', join('refs', 'heads')]) {
    // If the entry is a link, its target is copied.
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

import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import type { Worktree } from './worktree.ts';

async function writeRefsAsFiles(worktree: Worktree, folder: string): Promise<void> {
  const format = '--format=%(objectname) %(refname)';
  const refs = await worktree.git(['for-each-ref', format, 'refs/heads', 'refs/tags', 'refs/remotes']);
  const head = (await worktree.isOnBranch()) ? `ref: ${worktree.ref}` : await worktree.git(['rev-parse', 'HEAD']);
  // With a reftable, a file stands in the place of this folder.
  rmSync(join(folder, 'refs'), { recursive: true, force: true });
  mkdirSync(join(folder, 'refs', 'heads'), { recursive: true });
  writeFileSync(join(folder, 'packed-refs'), refs && `${refs}\n`);
  writeFileSync(join(folder, 'HEAD'), `${head}\n`);
  appendFileSync(join(folder, 'config'), '[extensions]\n\trefStorage = files\n');
}

/**
 * Makes `folder` a throwaway copy of the worktree's git folder, to be mounted in its place in the sandbox. The real one
 * is read-only there, but hooks such as lint-staged stash and stage, and setup installs hooks. Only their changes to
 * the worktree's files last. The copy keeps its refs in files, even if the repository has a reftable.
 */
export async function makeThrowawayGitDir(worktree: Worktree, folder: string): Promise<void> {
  const { commonDir, confinedSettings } = worktree.location;

  cpSync(worktree.gitDir, folder, {
    recursive: true,
    filter: (path) => !['commondir', 'gitdir', 'reftable'].some((name) => path === join(worktree.gitDir, name)),
  });
  mkdirSync(join(folder, 'objects', 'info'), { recursive: true });
  writeFileSync(join(folder, 'objects', 'info', 'alternates'), `${join(commonDir, 'objects')}\n`);
  if (confinedSettings) cpSync(confinedSettings, join(folder, 'config'));
  for (const name of [
    'config',
    'hooks',
    'info',
    'packed-refs',
    ...(worktree.hasReftable ? [] : [join('refs', 'heads')]),
  ]) {
    // If the entry is a link, its target is copied.
    if (existsSync(join(commonDir, name)))
      cpSync(realpathSync(join(commonDir, name)), join(folder, name), { recursive: true, force: false });
  }
  const path = worktree.path.replace(/["\\]/g, '\\$&');
  appendFileSync(join(folder, 'config'), `\n[core]\n\tbare = false\n\tworktree = "${path}"\n`);

  if (worktree.hasReftable) await writeRefsAsFiles(worktree, folder);
  const refs = readdirSync(join(commonDir, 'refs')).filter((name) => name === 'tags' || name === 'remotes');
  for (const name of ['shallow', ...refs.map((kind) => join('refs', kind))]) {
    if (existsSync(join(commonDir, name)) && !existsSync(join(folder, name))) {
      symlinkSync(join(commonDir, name), join(folder, name));
    }
  }
}

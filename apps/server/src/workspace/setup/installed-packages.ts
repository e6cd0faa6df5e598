// Installed packages are most of a worktree's size, and setup can make them again. So a worktree that is out of use
// gives them up long before it is pruned, and the disk that runs take grows with those at work.
import { randomUUID } from 'node:crypto';
import { lstatSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { removeTree, unlock, withFolderUnlocked } from '../files/folders.ts';
import { lastChangeIn } from '../files/inventory.ts';
import { tryGit } from '../git.ts';
import { WorktreeNotes } from '../notes.ts';
import type { WorktreeLocation } from '../worktree.ts';
import { staysInside } from './private-files.ts';

const PACKAGE_FOLDER = /(^|\/)(node_modules|\.?venv|vendor|vendor\/bundle|\.tox)$/;

type Place = Pick<WorktreeLocation, 'repo' | 'path' | 'branch' | 'notesFile' | 'env'>;

type Paths = Pick<Place, 'path' | 'notesFile'>;

/** The folders of packages that setup made. */
function packageFolders(paths: Paths): string[] {
  return new WorktreeNotes(paths.notesFile).privatePaths.filter((path) => {
    const folder = join(paths.path, path);
    const isThere = PACKAGE_FOLDER.test(path) && lstatSync(folder, { throwIfNoEntry: false })?.isDirectory();
    return isThere && staysInside(paths, folder);
  });
}

export const hasPackages = (paths: Paths): boolean => packageFolders(paths).length > 0;

/** True too if git cannot say. */
async function tracksFileIn({ repo, branch, env }: Place, folders: string[]): Promise<boolean> {
  const { code, stdout } = await tryGit(['ls-tree', `refs/heads/${branch}`, '--', ...folders], { cwd: repo, env });
  return code !== 0 || stdout.length > 0;
}

/**
 * Removes the worktree's packages, and notes that it needs setup. They stay if someone has changed a file among them
 * since the last job that wrote there. `isUnused` is asked in the same tick in which they are taken away, and `trash`
 * holds them until they are gone.
 */
export async function freePackages(place: Place, trash: string, isUnused: () => boolean): Promise<void> {
  const names = packageFolders(place);
  if (names.length === 0 || (await tracksFileIn(place, names))) return;
  const folders = names.map((name) => join(place.path, name));
  const lastJob = statSync(place.notesFile).mtimeMs;
  for (const folder of folders) if ((await lastChangeIn(folder)) > lastJob) return;
  if (!isUnused()) return;

  const removed = join(trash, `${randomUUID()}.removed`);
  mkdirSync(removed, { recursive: true, mode: 0o700 });
  new WorktreeNotes(place.notesFile).record({ needsSetup: true });
  for (const [index, folder] of folders.entries()) {
    unlock(folder);
    withFolderUnlocked(folder, () => renameSync(folder, join(removed, String(index))));
  }
  await removeTree(removed);
}

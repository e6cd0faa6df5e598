// Tools leave folders that their owner may not write or read, as Go does with its modules. An owner can always give
// itself those rights again, and does so here. No link is followed.

import { chmodSync, lstatSync, readdirSync, rmSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { hasCode } from '../../error-code.ts';

type Path = string | Buffer;

const WHOLE_TREE = { recursive: true, force: true };

/** Modes do not bind root, which is spared the search. */
const isBoundByModes = (): boolean => process.getuid?.() !== 0;

export const isDenied = (error: unknown): boolean => hasCode(error, 'EACCES', 'EPERM');

/** Lets the owner use a folder, or read a file. Returns the former mode if that changed it. */
export function unlock(path: Path): number | null {
  const stats = isBoundByModes() ? lstatSync(path, { throwIfNoEntry: false }) : undefined;
  if (!stats || stats.uid !== process.getuid?.()) return null;
  const needed = stats.isDirectory() ? 0o700 : stats.isFile() ? 0o400 : 0;
  if ((stats.mode & needed) === needed) return null;
  chmodSync(path, stats.mode | needed);
  return stats.mode;
}

/** Unlocks a folder and those in it, and with `files` the files too. Says whether anything was locked. */
export function unlockTree(root: Path, { files = false } = {}): boolean {
  if (!isBoundByModes() || !lstatSync(root, { throwIfNoEntry: false })?.isDirectory()) return false;
  let wasLocked = false;
  const folders: Buffer[] = [Buffer.from(root)];
  for (const folder of folders) {
    try {
      wasLocked = unlock(folder) !== null || wasLocked;
      for (const entry of readdirSync(folder, { withFileTypes: true, encoding: 'latin1' })) {
        const path = (): Buffer => Buffer.concat([folder, Buffer.from(`/${entry.name}`, 'latin1')]);
        if (entry.isDirectory()) folders.push(path());
        else if (files) wasLocked = unlock(path()) !== null || wasLocked;
      }
    } catch (error) {
      // Another user's folder stays as it is, and whatever then needs it says so.
      if (!isDenied(error) && !hasCode(error, 'ENOENT')) throw error;
    }
  }
  return wasLocked;
}

/** Adds, renames or removes `path` even if its folder is read-only. The folder keeps its mode. */
export function withFolderUnlocked(path: Path, change: () => void): void {
  const bytes = Buffer.from(path);
  const folder = bytes.subarray(0, bytes.lastIndexOf('/'));
  const mode = unlock(folder);
  try {
    change();
  } finally {
    if (mode !== null) chmodSync(folder, mode);
  }
}

/** A removal that is denied, and is one of many at once, can also be reported as a folder that is not empty. */
function removeAfter(error: unknown, path: Path): void {
  if (!isDenied(error) && !hasCode(error, 'ENOTEMPTY')) throw error;
  withFolderUnlocked(path, () => {
    unlockTree(path);
    rmSync(path, WHOLE_TREE);
  });
}

/** Removes a file or a folder, if there is one, whatever the modes in it. */
export const removeTree = (path: Path): Promise<void> =>
  rm(path, WHOLE_TREE).catch((error) => removeAfter(error, path));

export function removeTreeSync(path: Path): void {
  try {
    rmSync(path, WHOLE_TREE);
  } catch (error) {
    removeAfter(error, path);
  }
}

/** Lends an empty folder under the machine's temporary one, for the length of `use`. */
export async function withTemporaryFolder<T>(purpose: string, use: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), `countersign-${purpose}-`));
  try {
    return await use(folder);
  } finally {
    await removeTree(folder);
  }
}

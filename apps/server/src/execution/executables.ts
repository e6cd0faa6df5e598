import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, resolve } from 'node:path';

export function isExecutable(path: string): boolean {
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    // A file that cannot be reached or executed is not an executable.
    return false;
  }
}

/** Ignores relative folders on `path`, which would resolve inside the worktree, where an agent can write. */
export function findExecutable(command: string, path: string | undefined, cwd = '/'): string | null {
  const folders = command.includes('/') ? [cwd] : (path ?? '/usr/bin:/bin').split(delimiter).filter(isAbsolute);
  return folders.map((folder) => resolve(folder, command)).find(isExecutable) ?? null;
}

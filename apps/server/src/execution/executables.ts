import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, resolve } from 'node:path';

export function isExecutable(path: string): boolean {
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    // Refused or unreachable: it cannot be run.
    return false;
  }
}

/** Relative folders on `path` are passed over: they would be the worktree's. */
export function findExecutable(command: string, path: string | undefined, cwd = '/'): string | null {
  const folders = command.includes('/') ? [cwd] : (path ?? '/usr/bin:/bin').split(delimiter).filter(isAbsolute);
  return folders.map((folder) => resolve(folder, command)).find(isExecutable) ?? null;
}

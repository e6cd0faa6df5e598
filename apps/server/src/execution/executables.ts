import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, resolve } from 'node:path';
import { readPlainFile } from '../workspace/files/plain-file.ts';
import { realPath } from './sandbox/paths.ts';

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

const FIRST_LINE_BYTES = 256;

/** A text that changes when a command's program is installed anew. Null while it, or its interpreter, is missing. */
export function installationOf([program = '', ...args]: string[], path: string | undefined): string | null {
  const executable = findExecutable(program, path);
  if (!executable) return null;
  const interpreter = /^#!\s*(\/\S+)/.exec(readPlainFile(realPath(executable), FIRST_LINE_BYTES) ?? '')?.[1];
  if (interpreter && !findExecutable(interpreter, path)) return null;
  const file = statSync(executable, { throwIfNoEntry: false });
  return file ? JSON.stringify([executable, args, file.ino, file.ctimeMs]) : null;
}

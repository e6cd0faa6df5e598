import { statSync } from 'node:fs';
import { readPlainFile } from '../workspace/files/plain-file.ts';
import { findExecutable } from './executables.ts';
import { realPath } from './sandbox/paths.ts';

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

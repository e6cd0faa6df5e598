import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';

const MAX_BYTES = 1 << 20;

/** The start of a file that an untrusted process could have replaced with a link or a pipe. */
export function readPlainFile(path: string, maxBytes = MAX_BYTES): string | null {
  let file: number;
  try {
    file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  } catch {
    // Deleted, unreadable or a link: either way there is nothing to read.
    return null;
  }
  try {
    const found = fstatSync(file);
    if (!found.isFile()) return null;
    const buffer = Buffer.alloc(Math.min(found.size, maxBytes));
    return buffer.toString('utf8', 0, readSync(file, buffer));
  } finally {
    closeSync(file);
  }
}

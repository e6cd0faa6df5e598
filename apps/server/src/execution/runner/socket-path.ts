import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

/** The limit on a socket's path is 104 bytes on macOS and 108 on Linux, and both truncate a longer one silently. */
const MAX_BYTES = 100;

/**
 * Calls `use` with a path to the socket that is short enough to bind or connect to. The socket itself stays in the
 * home, which the sandbox hides; only a link to its folder lives in /tmp, and only for the length of the call.
 */
export async function withShortPath<T>(socket: string, use: (path: string) => Promise<T>): Promise<T> {
  if (Buffer.byteLength(socket) <= MAX_BYTES) return use(socket);
  const folder = mkdtempSync('/tmp/countersign-');
  try {
    symlinkSync(dirname(socket), join(folder, 'to'));
    return await use(join(folder, 'to', basename(socket)));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

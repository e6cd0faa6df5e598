// Node gives a child sockets for its output, and on Linux a socket cannot be opened by name: `echo > /dev/stderr`
// fails, and with it a check that passes everywhere else. So children get real pipes, made in batches by `mkfifo`.
import { execFile } from 'node:child_process';
import { constants, mkdtempSync, openSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

/** File descriptors. */
export interface Pipe {
  read: number;
  write: number;
}

const BATCH = 32;
const spare: Pipe[] = [];
let restocking: Promise<void> | undefined;

async function restock(): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'countersign-pipes-'));
  try {
    const paths = Array.from({ length: BATCH }, (_, n) => join(folder, String(n)));
    await promisify(execFile)('mkfifo', paths);
    for (const path of paths) {
      const read = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
      spare.push({ read, write: openSync(path, constants.O_WRONLY) });
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Null where a socket is as good, and where no pipe can be made, as a socket is then better than nothing. */
export async function takePipe(): Promise<Pipe | null> {
  if (process.platform !== 'linux') return null;
  try {
    while (spare.length === 0) {
      restocking ??= restock().finally(() => {
        restocking = undefined;
      });
      await restocking;
    }
  } catch (error) {
    process.emitWarning(`No pipe could be made: ${(error as Error).message}`);
  }
  return spare.pop() ?? null;
}

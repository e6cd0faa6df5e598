// Node gives a child sockets for its output, and on Linux a socket cannot be opened by name. `echo > /dev/stderr` then
// fails, in a check that passes everywhere else. So children get real pipes. Node cannot make one itself, and a batch
// from one `mkfifo` saves starting it for every child.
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
let making: Promise<void> | undefined;

async function makeBatch(): Promise<void> {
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

/** Null if the child should get Node's own socket: outside Linux, where that works, and when no pipe can be made. */
export async function takePipe(): Promise<Pipe | null> {
  if (process.platform !== 'linux') return null;
  try {
    while (spare.length === 0) {
      making ??= makeBatch().finally(() => {
        making = undefined;
      });
      await making;
    }
  } catch (error) {
    process.emitWarning(`No pipe could be made: ${(error as Error).message}`);
  }
  return spare.pop() ?? null;
}

// A small value that is saved many times. Each version is appended as a line of JSON: replacing a file waits for the disk.
import { appendFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { readIfPresent } from '../layout.ts';

const REWRITE_AFTER_BYTES = 32 << 10;

export function saveState(file: string, value: unknown): void {
  // The line break comes first, to end a line that a crash cut short.
  const line = `\n${JSON.stringify(value)}`;
  if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) < REWRITE_AFTER_BYTES) {
    appendFileSync(file, line, { mode: 0o600 });
    return;
  }
  writeFileSync(`${file}.new`, line, { mode: 0o600 });
  renameSync(`${file}.new`, file);
}

/** The last version that was written whole, or null if there is none. */
export function readState(file: string): unknown {
  for (const line of (readIfPresent(file) ?? '').split('\n').reverse()) {
    try {
      return JSON.parse(line);
    } catch {
      // A crash cut it short, or it is being written.
    }
  }
  return null;
}

import { renameSync, writeFileSync } from 'node:fs';
import { readIfPresent } from '../layout.ts';

/** Renamed into place, so that no reader finds half of it. */
export function writeAtomically(path: string, value: unknown): void {
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, JSON.stringify(value), { mode: 0o600 });
  renameSync(draft, path);
}

/** Null for a missing file, and for one that a power cut left empty or half written. */
export function readJson(path: string): unknown {
  const text = readIfPresent(path);
  try {
    return text === null ? null : JSON.parse(text);
  } catch {
    return null;
  }
}

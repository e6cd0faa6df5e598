// The home's list of the tokens and sessions that are valid, kept beside the database so that a restore leaves it alone.
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import type { Home } from '../home.ts';

/** Null if the home has no list. */
export function readValidHashes({ validHashes: file }: Home): Set<string> | null {
  return existsSync(file) ? new Set(readFileSync(file, 'utf8').split('\n').filter(Boolean)) : null;
}

export function writeValidHashes({ validHashes: file }: Home, hashes: string[]): void {
  const draft = `${file}.new`;
  writeFileSync(draft, hashes.map((hash) => `${hash}\n`).join(''), { mode: 0o600, flush: true });
  renameSync(draft, file);
}

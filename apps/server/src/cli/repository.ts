import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Refusal } from '../core/model/refusal.ts';

/** The top of the checkout that holds a folder, or null. */
export function enclosingRepository(folder: string): string | null {
  if (!existsSync(folder)) throw new Refusal('not_found', `There is no folder ${folder}.`);
  for (let at = realpathSync(folder); ; at = dirname(at)) {
    if (existsSync(join(at, '.git'))) return at;
    if (dirname(at) === at) return null;
  }
}

export function requireRepository(folder: string): string {
  const repo = enclosingRepository(folder);
  if (repo) return repo;
  throw new Refusal('invalid', `${realpathSync(folder)} is not in a git repository. Name one with --repo.`);
}

// The folder `.countersign` in a worktree, through which Countersign and an agent pass files. The runner uses it from
// outside the sandbox, so it never follows a link that an agent put there.
import { existsSync, lstatSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { removeTreeSync, unlock } from './files/folders.ts';
import { readPlainFile } from './files/plain-file.ts';
import { EXCHANGE_FOLDER } from './notes.ts';

export type ExchangeFile = 'STATUS.md' | 'wrap-up' | 'check.log';

/** An agent may have taken the rights to it, or to the worktree, away. */
function isUsableFolder(path: string): boolean {
  unlock(dirname(path));
  if (!existsSync(path) || !lstatSync(path).isDirectory()) return false;
  unlock(path);
  return true;
}

function replace(path: string, text: string): void {
  removeTreeSync(path);
  writeFileSync(path, text, { flag: 'wx' });
}

/**
 * Creates the folder if needed, and returns its path. It has a `.gitignore` of `*`, so an agent's `git add` leaves it
 * out.
 */
export function ensureExchangeFolder(worktree: string): string {
  const folder = join(worktree, EXCHANGE_FOLDER);
  if (!isUsableFolder(folder)) {
    rmSync(folder, { force: true });
    mkdirSync(folder);
  }
  replace(join(folder, '.gitignore'), '*\n');
  return folder;
}

export function writeExchangeFile(worktree: string, name: ExchangeFile, text: string): void {
  replace(join(ensureExchangeFolder(worktree), name), text);
}

export function removeExchangeFile(worktree: string, name: ExchangeFile): void {
  const folder = join(worktree, EXCHANGE_FOLDER);
  if (isUsableFolder(folder)) removeTreeSync(join(folder, name));
}

export function readExchangeFile(worktree: string, name: ExchangeFile): string | null {
  const folder = join(worktree, EXCHANGE_FOLDER);
  return isUsableFolder(folder) ? readPlainFile(join(folder, name)) : null;
}

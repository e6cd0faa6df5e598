// A run's worktree also holds what its writers left out of their commits, such as a file that git ignores.
import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { lastChangeIn } from '../files/inventory.ts';
import { readPlainFile } from '../files/plain-file.ts';
import type { Worktree } from '../worktree.ts';
import { steers } from './install-commands.ts';

async function hasChangedSince(file: string, time: number): Promise<boolean> {
  const found = lstatSync(file, { throwIfNoEntry: false });
  if (!found) return false;
  return (found.isDirectory() ? await lastChangeIn(file) : found.ctimeMs) > time;
}

/** The files of `copy` are copied again when they change in the user's checkout. */
function isAsInCheckout({ location }: Worktree, path: string): boolean {
  const text = readPlainFile(join(location.path, path));
  return text !== null && text === readPlainFile(join(location.repo, path));
}

/** The uncommitted files and folders that steer one of the setup commands, and that a writer may have changed. */
export async function steeringLeftovers(worktree: Worktree, commands: string[]): Promise<string[]> {
  const { firstWriterAt } = worktree.notes;
  if (firstWriterAt === null) return [];
  const leftovers: string[] = [];
  for (const entry of await worktree.status(['--ignored=matching'])) {
    const path = entry.path.replace(/\/$/, '');
    if (!commands.some((command) => steers(path, command)) || isAsInCheckout(worktree, path)) continue;
    if (await hasChangedSince(join(worktree.path, path), firstWriterAt)) leftovers.push(path);
  }
  return leftovers;
}

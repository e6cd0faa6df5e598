// A run's worktree also holds what its writers left out of their commits, such as a file that git ignores.
import { existsSync, lstatSync, realpathSync, type Stats } from 'node:fs';
import { basename, join } from 'node:path';
import { removeTree } from '../files/folders.ts';
import { walk } from '../files/inventory.ts';
import { readPlainFile } from '../files/plain-file.ts';
import type { Worktree } from '../worktree.ts';
import { steers } from './install-commands.ts';

/** The files of `copy` are copied again when they change, so one that equals the checkout's is no writer's. */
function isAsInCheckout({ location }: Worktree, path: string): boolean {
  const original = join(location.repo, path);
  const text = existsSync(original) ? readPlainFile(realpathSync(original)) : null;
  return text !== null && text === readPlainFile(join(location.path, path));
}

/** Whether the file, or one in the folder, has been written since `time`. */
async function isWrittenSince(worktree: Worktree, path: string, time: number): Promise<boolean> {
  const isNew = (file: string, stats: Stats): boolean =>
    !stats.isDirectory() && stats.ctimeMs > time && !isAsInCheckout(worktree, file);
  const top = lstatSync(join(worktree.path, path), { throwIfNoEntry: false });
  if (!top?.isDirectory()) return top !== undefined && isNew(path, top);
  let isWritten = false;
  await walk(join(worktree.path, path), (file, stats) => {
    isWritten ||= isNew(join(path, file), stats);
    return !isWritten;
  });
  return isWritten;
}

/**
 * The uncommitted files and folders that steer one of the setup commands, and that a writer may have changed. Any use
 * of Python changes its environment, so one that setup made is removed instead, for setup to make again.
 */
export async function sortOutLeftovers(worktree: Worktree, commands: string[]): Promise<string[]> {
  const { notes } = worktree;
  if (notes.firstWriterAt === null || commands.length === 0) return [];
  const leftovers: string[] = [];
  for (const entry of await worktree.status(['--ignored=matching'])) {
    const path = entry.path.replace(/\/$/, '');
    const isSteering = commands.some((command) => steers(path, command));
    if (!isSteering || !(await isWrittenSince(worktree, path, notes.firstWriterAt))) continue;
    if (basename(path) === '.venv' && notes.isPrivate(path)) await removeTree(join(worktree.path, path));
    else leftovers.push(path);
  }
  return leftovers;
}

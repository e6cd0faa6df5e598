// What git ignores in a worktree is in no commit. Most of it a step has made, and can make again. The rest is a person's,
// such as a `.env` or notes, and is moved out before the worktree is removed.
import { cpSync, existsSync, mkdirSync, renameSync, type Stats } from 'node:fs';
import { dirname } from 'node:path';
import type { Period } from '../core/model/jobs.ts';
import { withFolderUnlocked } from './files/folders.ts';
import { walk } from './files/inventory.ts';
import { decodePath, pathOnDisk } from './files/raw-paths.ts';
import { EXCHANGE_FOLDER, OVERWRITTEN_EDITS } from './notes.ts';
import { isInToolOutput, isMadeByTool } from './setup/tool-output.ts';
import { withSubmodules } from './submodules/submodules.ts';
import type { Worktree } from './worktree.ts';

/** An ignored file or folder that gained more than this during steps is taken for build output. */
const MOST_BYTES_DURING_STEPS = 10_000_000;

/** With one character for each byte, as an inventory has them. */
async function pathsInNoCommit(worktree: Worktree): Promise<Set<string>> {
  const paths = new Set<string>();
  for (const each of await withSubmodules(worktree)) {
    const prefix = Buffer.from(`${each.path}/`.slice(worktree.path.length + 1));
    for (const entry of await each.status(['--ignored=matching']))
      if (entry.staged === '!' || each.isPrivate(entry))
        paths.add(Buffer.concat([prefix, entry.bytes]).toString('latin1').replace(/\/$/, ''));
  }
  return paths;
}

/** No program can set these two times. A file system that keeps no time of birth gives 0 or the other. */
function wasWrittenOutside(periods: Period[], { birthtimeMs, ctimeMs }: Stats): boolean {
  return [birthtimeMs || ctimeMs, ctimeMs].some((time) => !periods.some(({ from, to }) => from <= time && time <= to));
}

/** Nothing tells a writer's file from one that a person saved during its call, so both are kept. */
function mayBeSavedDuringCall({ notes }: Worktree, path: string, stats: Stats): boolean {
  if (stats.isDirectory() || isInToolOutput(path) || path.startsWith(`${EXCHANGE_FOLDER}/`)) return false;
  return stats.ctimeMs > (notes.firstWriterAt ?? Infinity);
}

async function findUnsavedFiles(worktree: Worktree, stepTimes: Period[]): Promise<string[]> {
  const uncommitted = await pathsInNoCommit(worktree);
  const foldersAbove = [...uncommitted].flatMap((path) =>
    [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index)),
  );
  const onTheWay = new Set(foldersAbove);
  const unclaimed = new Set(worktree.notes.unclaimedPaths);
  // One tally for each path that git lists, which the folders inside it share.
  const tallies = new Map([...uncommitted].map((path) => [path, { bytes: 0 }]));
  const found: string[] = [];
  const duringSteps: { path: string; tally: { bytes: number } }[] = [];
  await walk(worktree.path, (path, stats) => {
    const tally = tallies.get(path) ?? tallies.get(dirname(path));
    if (!tally) return onTheWay.has(path);
    const isWanted = path.startsWith(OVERWRITTEN_EDITS) || unclaimed.has(decodePath(path));
    if (!isWanted && isMadeByTool(path, stats.isDirectory())) return false;
    // A repository that was cloned here is of use only as a whole.
    if (!isWanted && stats.isDirectory() && !path.endsWith('/.git')) {
      tallies.set(path, tally);
      return (stats.mode & 0o500) === 0o500;
    }
    if (isWanted || wasWrittenOutside(stepTimes, stats)) found.push(path);
    else if (mayBeSavedDuringCall(worktree, path, stats)) {
      tally.bytes += stats.size;
      duringSteps.push({ path, tally });
    }
    return false;
  });
  return found.concat(duringSteps.flatMap(({ path, tally }) => (tally.bytes > MOST_BYTES_DURING_STEPS ? [] : path)));
}

function move(worktree: string, folder: string, path: string): void {
  const [from, to] = [pathOnDisk(worktree, path), pathOnDisk(folder, path)];
  mkdirSync(pathOnDisk(folder, dirname(path)), { recursive: true, mode: 0o700 });
  try {
    withFolderUnlocked(from, () => renameSync(from, to));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EXDEV') throw error;
    cpSync(from.toString(), to.toString(), { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
  }
}

/**
 * Moves the files that may be a person's to `wanted`, or beside it if that is taken. `stepTimes` are the periods in
 * which steps wrote in the worktree. Null if there are none.
 */
export async function moveUnsavedFiles(
  worktree: Worktree,
  stepTimes: Period[],
  wanted: string,
): Promise<{ folder: string; paths: string[] } | null> {
  const paths = await findUnsavedFiles(worktree, stepTimes);
  if (paths.length === 0) return null;
  let folder = wanted;
  for (let number = 2; existsSync(folder); number++) folder = `${wanted}-${number}`;
  for (const path of paths) move(worktree.path, folder, path);
  return { folder, paths: paths.map(decodePath) };
}

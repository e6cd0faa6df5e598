// Setup may run in a worktree in which a person has uncommitted edits, or is making some. This undoes what setup does
// to the project's files, and leaves what the person does.

import { randomUUID } from 'node:crypto';
import { cpSync, lstatSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ensureExchangeFolder } from '../exchange-folder.ts';
import { removeTreeSync } from '../files/folders.ts';
import { OVERWRITTEN_EDITS } from '../notes.ts';
import type { StatusEntry } from '../status.ts';
import { filesChangedInSubmodules } from '../submodules/submodules.ts';
import { writeFiles } from '../unwritten-files.ts';
import type { Worktree } from '../worktree.ts';
import { makeSetupFilesPrivate, staysInside } from './private-files.ts';
import { isInToolOutput } from './tool-output.ts';

/** The work that was uncommitted when setup began. */
export interface SavedEdits {
  /** Holds a copy of each file. */
  folder: string;
  /** Each path with its stamp, which is null for a file that was deleted. */
  stamps: Map<string, string | null>;
  inSubmodules: string[];
  /** The files and folders that git ignored. */
  ignored: string[];
}

const AS_IT_IS = { verbatimSymlinks: true, preserveTimestamps: true };

/** False for a folder, and for a path behind a link that leads out of the worktree. */
function isFileOrAbsent(worktree: Worktree, path: string): boolean {
  const file = join(worktree.path, path);
  if (worktree.stampOf(path) === null) return true;
  return staysInside(worktree, file) && !lstatSync(file).isDirectory();
}

function copyOut(worktree: Worktree, path: string, folder: string): void {
  if (worktree.stampOf(path) !== null && isFileOrAbsent(worktree, path))
    cpSync(join(worktree.path, path), join(folder, path), AS_IT_IS);
}

/** The files and folders that git ignores, and that are not yet private. */
async function ignoredPaths(worktree: Worktree): Promise<string[]> {
  const entries = await worktree.status(['--ignored=matching']);
  return entries
    .filter(({ staged, path }) => staged === '!' && !worktree.notes.isPrivate(path))
    .map(({ path }) => path);
}

export async function saveEdits(worktree: Worktree, folder: string): Promise<SavedEdits> {
  const { notes } = worktree;
  // If a setup died with its runner, whatever has changed since it began may be its doing.
  const earlier = notes.editsBeforeSetup && new Set(notes.editsBeforeSetup);
  const isEdit = (path: string): boolean => earlier?.has(path) ?? true;
  const paths = (await worktree.uncommitted()).map(({ path }) => path).filter(isEdit);
  const inSubmodules = notes.setup ? [] : (await filesChangedInSubmodules(worktree)).filter(isEdit);
  const ignored = (await ignoredPaths(worktree)).filter(isEdit);
  notes.record({ editsBeforeSetup: [...paths, ...inSubmodules, ...ignored] });
  for (const path of paths) copyOut(worktree, path, folder);
  return { folder, stamps: new Map(paths.map((path) => [path, worktree.stampOf(path)])), inSubmodules, ignored };
}

async function putBack(worktree: Worktree, edits: SavedEdits, paths: string[]): Promise<void> {
  const committed = paths.filter((path) => !edits.stamps.has(path));
  if (committed.length > 0) {
    worktree.clearLocks();
    const input = committed.map((path) => `:(literal)${path}\0`).join('');
    const from = ['--pathspec-from-file=-', '--pathspec-file-nul'];
    await writeFiles(worktree, ['restore', '--quiet', '--source=HEAD', '--staged', '--worktree', ...from], { input });
  }
  for (const path of paths.filter((each) => edits.stamps.has(each) && isFileOrAbsent(worktree, each))) {
    const [file, saved] = [join(worktree.path, path), join(edits.folder, path)];
    if (!staysInside(worktree, file)) continue;
    rmSync(file, { force: true });
    if (lstatSync(saved, { throwIfNoEntry: false })) cpSync(saved, file, AS_IT_IS);
  }
}

/** What setup does in a clean checkout, where nobody else is at work. */
export interface SetupChanges {
  /** The paths that it changes or makes. A folder that git ignores is one path. */
  paths: Set<string>;
  /** Those of them that it leaves just as they now are in the run's worktree. */
  identical: Set<string>;
}

function hasSameBytes(one: Worktree, other: Worktree, path: string): boolean {
  const [first, second] = [one, other].map((worktree) => {
    const file = join(worktree.path, path);
    return (
      worktree.stampOf(path) !== null && staysInside(worktree, file) && lstatSync(file).isFile() && readFileSync(file)
    );
  });
  return !!first && !!second && first.equals(second);
}

/** Setup has just run in `checkout`. */
export async function readSetupChanges(checkout: Worktree, worktree: Worktree): Promise<SetupChanges> {
  const entries = await checkout.status(['--ignored=matching']);
  const edited = entries.filter(({ staged }) => staged !== '?' && staged !== '!').map(({ path }) => path);
  return {
    paths: new Set(entries.map(({ path }) => path)),
    identical: new Set(edited.filter((path) => hasSameBytes(checkout, worktree, path))),
  };
}

/** Those of `changed` that setup has changed. Where that cannot be told, all of them. */
function changedBySetup(changed: string[], status: StatusEntry[], known: SetupChanges | null): string[] {
  // A setup that only resets or removes an edited file changes nothing on a clean checkout.
  const holdEdits = new Set(status.filter(({ unstaged }) => unstaged !== 'D').map(({ path }) => path));
  return changed.filter((path) => !known || known.paths.has(path) || !holdEdits.has(path));
}

/** Setup may put the time, a hash or a process's id in a name, which is then another at each run. */
const withoutNumbers = (path: string): string => path.replace(/[\da-f]*\d[\da-f]*/gi, '0');

function notMadeBySetup(paths: string[], known: SetupChanges | null): string[] {
  const forms = new Set([...(known?.paths ?? [])].map(withoutNumbers));
  return paths.filter((path) => !forms.has(withoutNumbers(path)));
}

function keepCopies(worktree: Worktree, paths: string[]): string | null {
  if (paths.length === 0) return null;
  ensureExchangeFolder(worktree.path);
  const folder = `${OVERWRITTEN_EDITS}${randomUUID()}`;
  for (const path of paths) copyOut(worktree, path, join(worktree.path, folder));
  return folder;
}

/**
 * Makes the files that setup created private, and puts back the others that it changed. `findSetupChanges` tells those
 * from a person's, or gives null if it cannot. Without it, nobody else was at work. Returns the folder that keeps what
 * was replaced, if a person may have written some of that.
 */
export async function undoSetupChanges(
  worktree: Worktree,
  edits: SavedEdits,
  findSetupChanges?: () => Promise<SetupChanges | null>,
): Promise<string | null> {
  const status = await worktree.uncommitted();
  const fresh = status.filter(({ path }) => !edits.stamps.has(path));
  const added = fresh.filter(({ staged }) => staged === '?').map(({ path }) => path);
  // What git ignores today is private too, since a writer can change the rules.
  const wasIgnored = new Set(edits.ignored);
  const ignored = (await ignoredPaths(worktree)).filter((path) => !wasIgnored.has(path));
  const changed = [
    ...fresh.filter(({ staged }) => staged !== '?').map(({ path }) => path),
    ...[...edits.stamps].filter(([path, stamp]) => worktree.stampOf(path) !== stamp).map(([path]) => path),
  ];

  const doubtful = findSetupChanges ? [...added, ...ignored].filter((path) => !isInToolOutput(path)) : [];
  const known = (changed.length + doubtful.length > 0 && (await findSetupChanges?.())) || null;
  const unclaimed = new Set(notMadeBySetup(doubtful, known));
  const setups = known ? added.filter((path) => !unclaimed.has(path)) : added;
  await makeSetupFilesPrivate(worktree, [...setups, ...ignored], edits.inSubmodules);

  const undone = changedBySetup(changed, status, known);
  const kept = keepCopies(worktree, findSetupChanges ? undone.filter((path) => !known?.identical.has(path)) : []);
  await putBack(worktree, edits, undone);
  const { notes } = worktree;
  const unclaimedPaths = [...unclaimed].map((path) => path.replace(/\/$/, '')).filter((path) => notes.isPrivate(path));
  notes.record({ editsBeforeSetup: null, unclaimedPaths: [...notes.unclaimedPaths, ...unclaimedPaths] });
  removeTreeSync(edits.folder);
  return kept;
}

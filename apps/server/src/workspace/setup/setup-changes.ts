// Setup may run in a worktree in which a person has uncommitted edits, or is making some. This undoes what setup does
// to the project's files, and leaves what the person does.
import { randomUUID } from 'node:crypto';
import { cpSync, lstatSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { ensureExchangeFolder } from '../exchange-folder.ts';
import { removeTreeSync } from '../files/folders.ts';
import type { StatusEntry } from '../status.ts';
import { filesChangedInSubmodules } from '../submodules/submodules.ts';
import { writeFiles } from '../unwritten-files.ts';
import type { Worktree } from '../worktree.ts';
import { makeSetupFilesPrivate, staysInside } from './private-files.ts';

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

/** Those of `changed` that setup has changed. Where that cannot be told, all of them. */
function changedBySetup(changed: string[], status: StatusEntry[], known: Set<string> | null): string[] {
  // A setup that only resets or removes an edited file changes nothing on a clean checkout.
  const holdEdits = new Set(status.filter(({ unstaged }) => unstaged !== 'D').map(({ path }) => path));
  return changed.filter((path) => !known || known.has(path) || !holdEdits.has(path));
}

/**
 * Makes the files that setup created private, and puts back the others that it changed. `findSetupChanges` gives the
 * paths that setup changes when nobody else is at work, or null if it cannot tell. Without it, nobody else was.
 * Returns the folder that keeps what was replaced, if a person may have written some of that.
 */
export async function undoSetupChanges(
  worktree: Worktree,
  edits: SavedEdits,
  findSetupChanges?: () => Promise<Set<string> | null>,
): Promise<string | null> {
  const status = await worktree.uncommitted();
  const fresh = status.filter(({ path }) => !edits.stamps.has(path));
  const added = fresh.filter(({ staged }) => staged === '?').map(({ path }) => path);
  // What git ignores today is private too, since a writer can change the rules.
  const wasIgnored = new Set(edits.ignored);
  const ignored = (await ignoredPaths(worktree)).filter((path) => !wasIgnored.has(path));
  await makeSetupFilesPrivate(worktree, [...added, ...ignored], edits.inSubmodules);

  const changed = [
    ...fresh.filter(({ staged }) => staged !== '?').map(({ path }) => path),
    ...[...edits.stamps].filter(([path, stamp]) => worktree.stampOf(path) !== stamp).map(([path]) => path),
  ];
  const known = changed.length > 0 ? await findSetupChanges?.() : null;
  const undone = changedBySetup(changed, status, known ?? null);
  const kept =
    findSetupChanges && undone.length > 0 ? join(ensureExchangeFolder(worktree.path), `setup-${randomUUID()}`) : null;
  if (kept) for (const path of undone) copyOut(worktree, path, kept);
  await putBack(worktree, edits, undone);
  worktree.notes.record({ editsBeforeSetup: null });
  removeTreeSync(edits.folder);
  return kept && relative(worktree.path, kept);
}

// Private files are those that a worktree needs but that must not be committed: copies from the user's checkout, and
// what setup creates.
import { existsSync, lstatSync, mkdirSync, realpathSync, statSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { readIfPresent } from '../layout.ts';
import { filesChangedInSubmodules } from '../submodules/submodules.ts';
import type { Worktree } from '../worktree.ts';
import { filesToCopy, isPassedOver, mayHoldSecrets } from './copied-files.ts';

/**
 * A new folder with more files than this is taken to belong to a tool. It is made private as a whole, with whatever is
 * added later.
 */
const TOOL_FOLDER_FILES = 50;
const TOOL_FOLDER_NAME = /(^|\/)(node_modules|\.?venv|__pycache__|\.[\w-]*cache|\.(tox|gradle|next|nuxt|turbo))$/;

async function makePrivate(worktree: Worktree, paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  const { HOME = homedir(), XDG_CONFIG_HOME } = worktree.location.env;
  const named = (await worktree.config()).get('core.excludesfile')?.replace(/^~(?=\/)/, HOME);
  const file = named ?? join(XDG_CONFIG_HOME || join(HOME, '.config'), 'git', 'ignore');
  worktree.notes.makePrivate(paths, readIfPresent(resolve(worktree.location.repo, file)) ?? '');
}

/**
 * Whether `target` is inside the worktree once links are resolved. The branch may have a link where the user's checkout
 * has a folder.
 */
export function staysInside(worktree: Pick<Worktree, 'path'>, target: string): boolean {
  let folder = dirname(target);
  while (!lstatSync(folder, { throwIfNoEntry: false })) folder = dirname(folder);
  return existsSync(folder) && `${realpathSync(folder)}/`.startsWith(`${worktree.path}/`);
}

function noteCopies(worktree: Worktree, paths: string[]): void {
  const copies = new Map(worktree.notes.copies);
  for (const path of paths)
    if (mayHoldSecrets(path, join(worktree.path, path))) copies.set(path, worktree.stampOf(path) ?? '');
  if (copies.size > 0) worktree.notes.record({ copies: [...copies] });
}

/**
 * Copies files from the user's checkout, never over the branch's own or a copy that was edited later than its source.
 * Returns the patterns that named none, and the new copies whose secrets are not learnt.
 */
export async function copyFiles(
  worktree: Worktree,
  patterns: string[],
): Promise<{ unmatched: string[]; unread: string[] }> {
  const unmatched: string[] = [];
  let unread: string[] = [];
  for (const pattern of patterns) {
    const files = await filesToCopy(worktree.location, pattern);
    if (files.length === 0) unmatched.push(pattern);
    const wanted = files.filter((file) => {
      const target = join(worktree.path, file);
      if (!staysInside(worktree, target)) return false;
      const found = lstatSync(target, { throwIfNoEntry: false });
      if (!found) return true;
      const source = statSync(join(worktree.location.repo, file));
      return found.isFile() && worktree.notes.isPrivate(file) && found.mtimeMs <= source.ctimeMs;
    });
    await makePrivate(worktree, wanted);
    for (const file of wanted) {
      mkdirSync(dirname(join(worktree.path, file)), { recursive: true });
      await cp(join(worktree.location.repo, file), join(worktree.path, file), { dereference: true });
    }
    noteCopies(worktree, wanted);
    unread = unread.concat(wanted.filter((file) => isPassedOver(file, join(worktree.path, file))));
  }
  return { unmatched, unread };
}

/** Those of the folders in which git would ignore a file of any name, as under the rule `build/*`. */
async function whollyIgnored(worktree: Worktree, folders: string[]): Promise<string[]> {
  if (folders.length === 0) return [];
  const input = folders.map((folder) => `./${folder}any-file\0`).join('');
  const ignored = new Set((await worktree.askGit(['check-ignore', '-z', '--stdin'], { input }))?.split('\0'));
  return folders.filter((folder) => ignored.has(`./${folder}any-file`));
}

/** Each with a slash at its end. */
const foldersAbove = (path: string): string[] => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1));

async function withToolFolders(worktree: Worktree, files: string[]): Promise<string[]> {
  const listed = await worktree.git(['ls-files', '-z', '--others', '--exclude-standard', '--directory']);
  const counts = new Map<string, number>();
  for (const folder of files.flatMap(foldersAbove)) counts.set(folder, (counts.get(folder) ?? 0) + 1);
  const countIn = (folder: string): number => counts.get(folder) ?? 0;
  const made = listed.split('\0').filter((path) => path.endsWith('/') && countIn(path) > 0);
  const isKnown = (folder: string): boolean =>
    TOOL_FOLDER_NAME.test(folder.slice(0, -1)) || countIn(folder) > TOOL_FOLDER_FILES;
  const others = made.filter((folder) => !isKnown(folder));
  const folders = new Set([...made.filter(isKnown), ...(await whollyIgnored(worktree, others))]);
  const loose = files.filter((file) => !foldersAbove(file).some((folder) => folders.has(folder)));
  return [...folders, ...loose].map((path) => path.replace(/\/$/, ''));
}

/** Makes `added` private, and what the first setup changed inside submodules, except for `editedInSubmodules`. */
export async function makeSetupFilesPrivate(
  worktree: Worktree,
  added: string[],
  editedInSubmodules: string[],
): Promise<void> {
  if (added.length > 0) await makePrivate(worktree, await withToolFolders(worktree, added));
  // Later on, a change inside a submodule may be an agent's.
  if (worktree.notes.setup) return;
  const edited = new Set(editedInSubmodules);
  await makePrivate(
    worktree,
    (await filesChangedInSubmodules(worktree)).filter((path) => !edited.has(path)),
  );
}

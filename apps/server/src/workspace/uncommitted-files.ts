// Finds what a run's worktree has and its commit lacks, which is why a check can pass there and fail on the commit.
import { lstatSync } from 'node:fs';
import { basename, extname, join } from 'node:path';
import type { CleanCheckout } from './clean-checkout.ts';
import { type Inventory, isFolderStamp, takeInventory } from './files/inventory.ts';
import { readPlainFile } from './files/plain-file.ts';
import { decodePath } from './files/raw-paths.ts';
import { EXCHANGE_FOLDER } from './notes.ts';
import type { Worktree } from './worktree.ts';

export interface UncommittedFile {
  path: string;
  why: string;
  /** The output of the check names it. */
  isNamed: boolean;
}

const LISTED = 15;
const CACHE = /(^|\/)(__pycache__|\.[\w-]*cache|\.DS_Store|\.git)(\/|$)/;
/** A package is listed as one entry, without its files. */
const IN_PACKAGE = /(node_modules\/(@[^/]+\/)?[^@/][^/]*|site-packages\/[^/]+)\/.*/;

function missingFrom(checked: Inventory, written: Inventory): string[] {
  const folders = new Set([...written.keys()].map((path) => path.slice(0, Math.max(path.lastIndexOf('/'), 0))));
  const paths = [...written]
    .filter(([path, stamp]) => !checked.has(path) && !(isFolderStamp(stamp) && folders.has(path)))
    .map(([path]) => decodePath(path))
    .filter((path) => !CACHE.test(path) && !path.startsWith(EXCHANGE_FOLDER));
  return [...new Set(paths.map((path) => path.replace(IN_PACKAGE, '$1')))];
}

async function whyMissing(worktree: Worktree, written: Inventory, path: string): Promise<string> {
  const marks = [...written.keys()].filter((entry) => entry.endsWith('/.git')).map(decodePath);
  const nested = marks.map((mark) => mark.slice(0, -'/.git'.length)).find((folder) => path.startsWith(`${folder}/`));
  if (nested) return `it is inside ${nested}, which is a repository of its own`;
  if (worktree.notes.isPrivate(path)) return 'what "copy" and "setup" put in the worktree is never committed';
  const rule = await worktree.askGit(['check-ignore', '--verbose', '-z', '--stdin'], { input: `./${path}\0` });
  const [source, line, pattern] = rule?.split('\0') ?? [];
  if (pattern && !pattern.startsWith('!')) return `git ignores it, by "${pattern}" in ${source}, line ${line}`;
  const isFolder = lstatSync(join(worktree.path, path), { throwIfNoEntry: false })?.isDirectory();
  return isFolder ? 'git does not keep an empty folder' : 'it was made after the commit';
}

/** Those that `output` names come first. Only so many are given. */
export async function uncommittedFiles(
  worktree: Worktree,
  checkout: CleanCheckout,
  output: string,
): Promise<UncommittedFile[]> {
  const [written, checked] = [await takeInventory(worktree.path), await checkout.files()];
  const words = new Set([...(output.match(/[^\s/\\'"`:,;()<>[\]]+/g) ?? []), ...(output.match(/[\w-]+/g) ?? [])]);
  const differs = (path: string): boolean =>
    readPlainFile(join(worktree.path, path)) !== readPlainFile(join(checkout.worktree.path, path));
  const edited = worktree.notes.privatePaths.filter((path) => !CACHE.test(path) && differs(path));
  const paths = [...new Set([...edited, ...missingFrom(checked, written)])];
  const named = paths.filter((path) => words.has(basename(path)));
  // Error messages often name a module without its extension.
  const likely = paths.filter((path) => words.has(basename(path, extname(path))));

  const files: UncommittedFile[] = [];
  for (const path of [...new Set([...named, ...likely, ...paths])].slice(0, LISTED))
    files.push({ path, why: await whyMissing(worktree, written, path), isNamed: named.includes(path) });
  return files;
}

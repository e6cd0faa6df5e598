// Whether a commit holds a change, judged by the files alone: a squash or a picked commit leaves no other trace.

import { writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { withTemporaryFolder } from '../files/folders.ts';
import { type GitOptions, git, gitBytes, tryGit } from '../git.ts';
import { parseChanges, type TreeChange } from '../git-output.ts';

const MARKER_SIZE = 64;
const marker = (sign: string): string => `^[${sign}]{${MARKER_SIZE}}[^\\n]*\\n`;
const CONFLICT = new RegExp(`${marker('<')}(.*?)${marker('|')}(.*?)${marker('=')}(.*?)${marker('>')}`, 'gms');
const REGULAR_FILE = /^100/;

type Version = TreeChange['after'];

const exists = ({ id }: Version): boolean => /[^0]/.test(id);

export async function changesBetween(from: string, to: string, options: GitOptions): Promise<Map<string, TreeChange>> {
  const raw = await git(['diff-tree', '-r', '-z', '--no-renames', '--ignore-submodules=none', from, to], options);
  return new Map(parseChanges(raw).map((change) => [change.after.path, change]));
}

type Move = readonly [old: string, now: string];

/** Whether other files have gone from a folder of `path` to the folder that leads to `place` in the same way. */
function followsFolder(path: string, place: string, moves: Move[]): boolean {
  return [...path.matchAll(/\//g)].some(({ index }) => {
    const [folder, rest] = [path.slice(0, index + 1), path.slice(index + 1)];
    const newFolder = place.slice(0, -rest.length);
    const isSameWithin = `/${place}`.endsWith(`/${rest}`);
    return (
      isSameWithin && moves.some(([old, now]) => old.startsWith(folder) && now === newFolder + old.slice(folder.length))
    );
  });
}

/**
 * Where the files of the `wanted` changes are at `to`, if not at their own paths, given the `changes` since `from`. A
 * new file goes with its folder, as in git's own merge.
 */
export async function movesOf(
  wanted: TreeChange[],
  { from, to, changes }: { from: string; to: string; changes: Map<string, TreeChange> },
  options: GitOptions,
): Promise<Map<string, string>> {
  const gone = new Set(wanted.flatMap(({ after: { path } }) => (changes.get(path)?.status === 'D' ? path : [])));
  const missing = wanted.flatMap(({ status, after: { path } }) => (status === 'A' && !changes.has(path) ? path : []));
  const added = new Map<string, string[]>(missing.map((path) => [basename(path), []]));
  for (const [path, { status }] of changes) if (status === 'A') added.get(basename(path))?.push(path);
  if (gone.size === 0 && [...added.values()].every((paths) => paths.length === 0)) return new Map();
  const listed = await git(['diff-tree', '-r', '-z', '-M', '--diff-filter=R', '--name-status', from, to], options);
  const moves = [...listed.matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0/g)].map(([, old = '', now = '']): Move => [old, now]);
  const found = new Map(moves.filter(([old]) => gone.has(old)));
  for (const path of missing) {
    const place = added.get(basename(path))?.find((each) => followsFolder(path, each, moves));
    if (place) found.set(path, place);
  }
  return found;
}

const linesOf = (text: string): string[] => text.split(/\r?\n/).filter((line) => line.trim() !== '');

/** Whoever resolved a conflict kept the change if the lines that it adds are there, and those that it removes are not. */
function keepsChange(resolved: string[], before: string[], after: string[]): boolean {
  const [was, is] = [new Set(before), new Set(after)];
  const added = after.filter((line) => !was.has(line));
  let found = 0;
  for (const line of resolved) if (line === added[found]) found += 1;
  return added.length > 0 && found === added.length && !resolved.some((line) => was.has(line) && !is.has(line));
}

async function contentOf(version: Version, options: GitOptions): Promise<Buffer> {
  return exists(version) ? gitBytes(['cat-file', 'blob', version.id], options) : Buffer.alloc(0);
}

/** Merging the change into `now` would add nothing, except in conflicts that someone has resolved in its favour. */
async function textHolds(now: Version, { before, after }: TreeChange, options: GitOptions): Promise<boolean> {
  return withTemporaryFolder('held', async (folder) => {
    const current = await contentOf(now, options);
    const contents = { now: current, before: await contentOf(before, options), after: await contentOf(after, options) };
    for (const [name, content] of Object.entries(contents)) await writeFile(join(folder, name), content);
    const files = Object.keys(contents).map((name) => join(folder, name));
    const merge = (...flags: string[]): ReturnType<typeof tryGit> =>
      tryGit(['merge-file', '--stdout', ...flags, ...files], options);
    const withoutConflicts = await merge('--ours');
    if (withoutConflicts.code !== 0 || !withoutConflicts.stdout.equals(current)) return false;
    const { stdout } = await merge('--diff3', `--marker-size=${MARKER_SIZE}`);
    return [...stdout.toString('latin1').matchAll(CONFLICT)].every(([, resolved = '', was = '', is = '']) =>
      keepsChange(linesOf(resolved), linesOf(was), linesOf(is)),
    );
  });
}

/** Whether the files of `commit` have all that `to` changes in those of `from`. */
export async function holdsChange(commit: string, from: string, to: string, options: GitOptions): Promise<boolean> {
  const wanted = await changesBetween(from, to, options);
  const made = await changesBetween(from, commit, options);
  const edited = [...wanted.values()].filter(({ after }) => exists(after));
  const moves = await movesOf(edited, { from, to: commit, changes: made }, options);
  const toMerge: [Version, TreeChange][] = [];
  for (const [path, change] of wanted) {
    const { before, after } = change;
    const now = made.get(moves.get(path) ?? path)?.after;
    if (!now || (before.mode !== after.mode && now.mode !== after.mode)) return false;
    if (now.id === after.id) continue;
    if (!REGULAR_FILE.test(now.mode) || !REGULAR_FILE.test(after.mode)) return false;
    toMerge.push([now, change]);
  }
  for (const [now, change] of toMerge) if (!(await textHolds(now, change, options))) return false;
  return wanted.size > 0;
}

// Whether a commit holds a change, judged by the files alone: a squash or a picked commit leaves no other trace.

import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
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

/** The new names of those of `paths` that have been moved, given the changes between the two commits. */
export async function movesOf(
  paths: string[],
  { from, to, changes }: { from: string; to: string; changes: Map<string, TreeChange> },
  options: GitOptions,
): Promise<Map<string, string>> {
  const gone = new Set([...changes].flatMap(([path, { after }]) => (exists(after) ? [] : path)));
  const wanted = new Set(paths.filter((path) => gone.has(path)));
  if (wanted.size === 0) return new Map();
  const listed = await git(['diff-tree', '-r', '-z', '-M', '--diff-filter=R', '--name-status', from, to], options);
  const moves = [...listed.matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0/g)];
  return new Map(moves.flatMap(([, old = '', now = '']) => (wanted.has(old) ? [[old, now] as const] : [])));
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
  const edited = [...wanted].flatMap(([path, { after }]) => (exists(after) ? path : []));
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

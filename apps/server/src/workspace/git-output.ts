// Reads what git's plumbing prints. Where the output is given as latin1, the paths are raw.
import type { FileChange } from '../core/model/results.ts';

/** The mode of a submodule's pointer. */
export const GITLINK = '160000';

/** The entries of a listing made with `-z`. */
export const splitList = (output: string): string[] => output.split('\0').filter(Boolean);

/** Where the file does not exist, the mode and the id are zeros. */
export interface TreeChange {
  before: { path: string; mode: string; id: string };
  after: { path: string; mode: string; id: string };
  /** Git's letter, such as `A` or `M`. */
  status: string;
}

/** From `git diff-tree -r -z`, or another command with `--raw -z`. */
export function parseChanges(output: string): TreeChange[] {
  const records = output.matchAll(/:(\d+) (\d+) (\w+) (\w+) (?:R\d+\0([^\0]+)|([A-Z]))\0([^\0]+)\0/g);
  return [...records].map(([, oldMode = '', mode = '', oldId = '', id = '', oldPath, status = 'R', path = '']) => ({
    before: { path: oldPath ?? path, mode: oldMode, id: oldId },
    after: { path, mode, id },
    status,
  }));
}

/** Two commits follow it. */
export const LIST_CHANGES = ['diff-tree', '-r', '-z', '--name-status', '--ignore-submodules=none'];

/** From `LIST_CHANGES`. */
export const parseFileChanges = (output: string): FileChange[] =>
  [...output.matchAll(/([A-Z])\0([^\0]+)\0/g)].map(([, statusLetter, path = '']) => ({
    path,
    status: statusLetter === 'A' ? 'added' : statusLetter === 'D' ? 'deleted' : 'modified',
  }));

export interface TreeEntry {
  mode: string;
  id: string;
  path: string;
  /** Of a file that was listed with `--long`. */
  size?: number;
}

/** From `git ls-tree -z`. */
export function parseTree(output: string): TreeEntry[] {
  return [...output.matchAll(/(\d+) \w+ (\w+)(?: +(\d+)| +-)?\t([^\0]+)/g)].map(
    ([, mode = '', id = '', size, path = '']) => ({ mode, id, path, ...(size && { size: Number(size) }) }),
  );
}

/** From `git cat-file --batch`: the content of each object that was asked for, or null if that is no file. */
export function parseBlobs(output: Buffer): (Buffer | null)[] {
  const blobs: (Buffer | null)[] = [];
  for (let at = 0; at < output.length; ) {
    const start = output.indexOf('\n', at) + 1 || output.length;
    // The line of a missing object has no size, and nothing follows it.
    const [, kind, size] = /(\w+) (\d+)$/.exec(output.toString('utf8', at, start - 1)) ?? [];
    at = size === undefined ? start : start + Number(size) + 1;
    blobs.push(kind === 'blob' ? output.subarray(start, at - 1) : null);
  }
  return blobs;
}

export interface GitSetting {
  key: string;
  /** A key without a value is true. */
  value: string;
}

/** From `git config --list -z`. */
export function parseSettings(output: string): GitSetting[] {
  return [...output.matchAll(/([^\0\n]+)(?:\n([^\0]*))?\0/g)].map(([, key = '', value = 'true']) => ({ key, value }));
}

/** The same with `--show-origin` or `--show-scope`, which gives each its `source`. */
export function parseSourcedSettings(output: string): (GitSetting & { source: string })[] {
  return [...output.matchAll(/([^\0]*)\0([^\0]+\0)/g)].flatMap(([, source = '', entry = '']) =>
    parseSettings(entry).map((setting) => ({ ...setting, source })),
  );
}

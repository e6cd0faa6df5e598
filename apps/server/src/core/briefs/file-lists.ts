// Names the changed files whose lines a brief does not show.
import type { FileDiff } from '@countersign/shared';
import { plural } from '@countersign/shared/wording';
import { bullets } from './markdown.ts';

const quoted = (path: string): string => JSON.stringify(path);

export const fileLine = ({ path, oldPath, status, additions, deletions, binary }: FileDiff): string =>
  `${quoted(path)} (${oldPath === null ? status : `renamed from ${quoted(oldPath)}`}, ${binary ? 'binary' : `+${additions} −${deletions}`})`;

/** A line for each file, or past `limit` characters a count for each group of them. */
function namedOrCounted(
  files: FileDiff[],
  limit: number,
  lineOf: (file: FileDiff) => string,
  groupOf: (file: FileDiff) => string,
): string {
  const named = bullets(files.map(lineOf));
  if (named.length <= limit) return named;
  const groups = new Map<string, { first: FileDiff; count: number }>();
  for (const file of files) {
    const group = groups.get(groupOf(file)) ?? { first: file, count: 0 };
    groups.set(groupOf(file), { ...group, count: group.count + 1 });
  }
  return bullets(
    [...groups].map(([name, { first, count }]) => (count === 1 ? lineOf(first) : `${plural(count, 'file')} ${name}`)),
  );
}

/** Deep enough to say where the files are, and no deeper, as a vendored tree has thousands of folders. */
const GROUP_DEPTH = 3;

const folderOf = ({ path }: FileDiff): string =>
  `under ${quoted(`${path.split('/').slice(0, -1).slice(0, GROUP_DEPTH).join('/') || '.'}/`)}`;

export const listFiles = (files: FileDiff[], limit: number): string => namedOrCounted(files, limit, fileLine, folderOf);

/** The two paths without the end that they share. */
function movedFolders({ path, oldPath }: FileDiff): string {
  const [from, to] = [(oldPath ?? '').split('/'), path.split('/')];
  while (from.length > 0 && from.at(-1) === to.at(-1)) {
    from.pop();
    to.pop();
  }
  const folder = (names: string[]): string => quoted(`${names.join('/') || '.'}/`);
  return `from ${folder(from)} to ${folder(to)}, each keeping the rest of its path`;
}

export const listMoves = (files: FileDiff[], limit: number): string =>
  namedOrCounted(files, limit, ({ path, oldPath }) => `${quoted(oldPath ?? '')} → ${quoted(path)}`, movedFolders);

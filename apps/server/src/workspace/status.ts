// Reads `git status`. Git compares a file with its commit only after converting it, so a file that was committed before
// its attributes applied looks modified though nobody has written it: one with CRLF, or one that LFS should have taken.

import { createHash, type Hash } from 'node:crypto';
import { constants } from 'node:fs';
import { open } from 'node:fs/promises';
import { pathOnDisk } from './files/raw-paths.ts';
import { parseChanges } from './git-output.ts';

/** A line of `git status`. */
export interface StatusEntry {
  path: string;
  /** The path as git knows it, which need not be UTF-8. */
  bytes: Buffer;
  /** Git's letters for the index and the file: a space where nothing changed, `?` for an untracked file. */
  staged: string;
  unstaged: string;
  /** For a plain file of which only the content is said to differ: its blob in HEAD, and its mode. */
  committed?: { id: string; mode: string };
}

/** Runs git in the worktree, and gives its output. */
type Git = (args: string[]) => Promise<Buffer>;

/** In git's porcelain format 2: how many fields come before the path, by an entry's first. */
const FIELDS_BEFORE_PATH: Record<string, number> = { '1': 8, u: 10, '?': 1, '!': 1 };
const CR = 13;
const MAX_COMPARED_BYTES = 1 << 20;

/** From the output of `git status --porcelain=v2 -z --no-renames`. */
export function parseStatus(output: Buffer): StatusEntry[] {
  return output
    .toString('latin1')
    .split('\0')
    .flatMap((line): StatusEntry[] => {
      const fields = line.split(' ');
      const [kind = '', letters = '', , mode = '', inIndex, onDisk, id = ''] = fields;
      const start = FIELDS_BEFORE_PATH[kind];
      if (start === undefined) return [];
      const bytes = Buffer.from(fields.slice(start).join(' '), 'latin1');
      const [staged = '', unstaged = ''] = start === 1 ? kind.repeat(2) : letters.replaceAll('.', ' ');
      const isEdit = /^(\.M|M\.)$/.test(letters) && mode.startsWith('100') && mode === inIndex && mode === onDisk;
      return [{ path: bytes.toString(), bytes, staged, unstaged, ...(isEdit && { committed: { id, mode } }) }];
    });
}

/** From the output of `git diff-tree -r -z`, as if the later commit were staged on the earlier one. */
export function parseRawDiff(output: Buffer): StatusEntry[] {
  return parseChanges(output.toString('latin1')).map(({ before: { mode, id }, after, status: staged }) => {
    const bytes = Buffer.from(after.path, 'latin1');
    const isEdit = mode.startsWith('100') && mode === after.mode;
    return { path: bytes.toString(), bytes, staged, unstaged: ' ', ...(isEdit && { committed: { id, mode } }) };
  });
}

const blobHash = (like: string, size: number): Hash =>
  createHash(like.length === 64 ? 'sha256' : 'sha1').update(`blob ${size}\0`);

/** The id that the file would have as a blob, unconverted. Null if it is no longer a plain file. */
async function readAsBlob(path: Buffer, like: string): Promise<{ id: string; hasCr: boolean; size: number } | null> {
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK).catch(() => null);
  try {
    const found = await file?.stat();
    if (!file || !found?.isFile()) return null;
    const hash = blobHash(like, found.size);
    let hasCr = false;
    for await (const chunk of file.createReadStream({ autoClose: false })) {
      hash.update(chunk);
      hasCr ||= chunk.includes(CR);
    }
    return { id: hash.digest('hex'), hasCr, size: found.size };
  } finally {
    await file?.close();
  }
}

async function withMixedLineEnds(git: Git): Promise<Set<string>> {
  const listing = (await git(['ls-files', '-z', '--eol', '--modified'])).toString();
  return new Set([...listing.matchAll(/(?:^|\0)i\/mixed[^\t]*\t([^\0]+)/g)].map(([, path = '']) => path));
}

/** Those of the entries whose file holds just what a checkout of HEAD writes. */
export async function falselyModified(folder: string, entries: StatusEntry[], git: Git): Promise<StatusEntry[]> {
  const found: StatusEntry[] = [];
  let mixed: Set<string> | undefined;
  for (const entry of entries) {
    const { committed, bytes, path } = entry;
    const file = committed && (await readAsBlob(pathOnDisk(folder, bytes), committed.id));
    if (!committed || !file) continue;
    if (file.id === committed.id) found.push(entry);
    if (file.id === committed.id || !file.hasCr) continue;
    // With `eol=crlf`, a checkout changes a blob that has both kinds of line end.
    mixed ??= await withMixedLineEnds(git);
    // Once the file is staged, the index no longer tells.
    const mayBeMixed = mixed.has(path) || (entry.staged !== ' ' && file.size <= MAX_COMPARED_BYTES);
    const written = mayBeMixed ? await git(['cat-file', '--filters', `--path=${path}`, committed.id]) : null;
    if (written && blobHash(committed.id, written.length).update(written).digest('hex') === file.id) found.push(entry);
  }
  return found;
}

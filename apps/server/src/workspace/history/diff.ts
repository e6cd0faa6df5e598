import type { Diff, FileDiff } from '@countersign/shared';
import { Refusal } from '../../core/model/refusal.ts';
import { isGenerated, mayBeText } from '../../core/patterns/file-kinds.ts';
import { type GitOptions, outputOf, tryGit } from '../git.ts';
import { withChangeDecrypted } from './encrypted-changes.ts';

export const FILE_BYTES = 1 << 20;
/** For hand-written edits, and again for all else, so that deletions and generated files never crowd out an edit. */
export const TOTAL_BYTES = 8 << 20;
const PATHS_PER_COMMAND = 200;
const BOUNDARY = '\ndiff --git ';
const STATUSES: Record<string, FileDiff['status']> = { A: 'added', D: 'deleted', R: 'renamed' };

const modeOf = (mode = '000000'): string | null => (mode === '000000' ? null : mode);
const decode = (bytes: string): string => Buffer.from(bytes, 'latin1').toString();

/** Splits git's output as it comes: first the listing, then one patch after another. It holds bytes as latin1. */
class DiffReader {
  files: FileDiff[] = [];
  private listing = '';
  /** The file of each patch to come, the next one last. */
  private awaited: FileDiff[] = [];
  private inListing = true;
  private pending = '';
  private oversized = false;

  constructor(private readonly room: { source: number; other: number }) {}

  add(chunk: Buffer): void {
    const text = chunk.toString('latin1');
    if (!this.inListing) {
      this.addPatchText(text);
      return;
    }
    const end = (this.listing.slice(-1) + text).indexOf('\0\0');
    if (end < 0) {
      this.listing += text;
      return;
    }
    const cut = this.listing ? end : end + 1;
    this.listing += text.slice(0, cut);
    this.inListing = false;
    this.awaited = patchOrderOf(this.listing).reverse();
    this.files = [...new Set(this.awaited)].reverse();
    this.addPatchText(text.slice(cut + 1));
  }

  finish(): void {
    if (this.pending) this.keep(this.pending);
  }

  private addPatchText(text: string): void {
    this.pending += text;
    for (let at = this.pending.indexOf(BOUNDARY); at >= 0; at = this.pending.indexOf(BOUNDARY)) {
      this.keep(this.pending.slice(0, at + 1));
      this.pending = this.pending.slice(at + 1);
    }
    if (this.oversized || this.pending.length > FILE_BYTES) {
      this.oversized = true;
      this.pending = this.pending.slice(-BOUNDARY.length);
    }
  }

  private keep(patch: string): void {
    const file = this.awaited.pop();
    if (file && file.patch !== null) {
      const kind = file.status === 'deleted' || isGenerated(file.path) ? 'other' : 'source';
      // A move or a change of mode is all header, and takes no more room than its line of the listing.
      const size = patch.includes('\n@@ ') ? patch.length : 0;
      const fits = !this.oversized && size <= Math.min(FILE_BYTES, this.room[kind]);
      file.patch = fits ? file.patch + decode(patch) : null;
      if (fits) this.room[kind] -= size;
    }
    this.oversized = false;
  }
}

/** The listing holds every file's raw record, then every file's line counts, in the order of the patches. */
function patchOrderOf(listing: string): FileDiff[] {
  const fields = decode(listing).split('\0');
  let at = 0;
  const next = (): string => fields[at++] ?? '';

  const records: ({ statusLetter: string } & Pick<FileDiff, 'path' | 'oldPath' | 'oldMode' | 'newMode'>)[] = [];
  while (fields[at]?.startsWith(':')) {
    const [oldMode, newMode, , , status] = next().slice(1).split(' ');
    const statusLetter = status?.[0] ?? 'M';
    const oldPath = statusLetter === 'R' ? next() : null;
    records.push({ statusLetter, oldPath, path: next(), oldMode: modeOf(oldMode), newMode: modeOf(newMode) });
  }

  return records.flatMap(({ statusLetter, ...record }) => {
    const [added, deleted] = next().split('\t');
    if (record.oldPath !== null) at += 2;
    const file: FileDiff = {
      ...record,
      status: STATUSES[statusLetter] ?? 'modified',
      additions: Number(added) || 0,
      deletions: Number(deleted) || 0,
      binary: added === '-',
      patch: '',
    };
    // A file that became a link, or the reverse, is printed as a deletion and an addition.
    return statusLetter === 'T' ? [file, file] : file;
  });
}

/** Null if more than a tenth of what changed is control characters or not UTF-8. */
function asText(file: FileDiff): FileDiff | null {
  const hunks =
    file.patch
      ?.split(/^(?:@@|\\) .*\n/m)
      .slice(1)
      .join('') ?? '';
  const noise = hunks.match(/[^\P{Cc}\s]|\uFFFD/gu)?.length ?? 0;
  if (hunks === '' || noise > hunks.length / 10) return null;
  const count = (sign: string): number => hunks.split('\n').filter((line) => line.startsWith(sign)).length;
  return { ...file, binary: false, additions: count('+'), deletions: count('-') };
}

/** A NUL byte, git-crypt or a line in .gitattributes makes git take source for binary. It is read again as text. */
async function withSourceAsText(
  files: FileDiff[],
  readAsText: (paths: string[]) => Promise<FileDiff[]>,
): Promise<FileDiff[]> {
  const doubtful = files.filter(({ binary, path, status }) => binary && status !== 'deleted' && mayBeText(path));
  const texts = new Map<string, FileDiff | null>();
  for (let at = 0; at < doubtful.length; at += PATHS_PER_COMMAND) {
    const paths = doubtful.slice(at, at + PATHS_PER_COMMAND).flatMap(({ path, oldPath }) => [path, oldPath ?? path]);
    for (const file of await readAsText(paths)) texts.set(file.path, asText(file));
  }
  return files.map((file) => texts.get(file.path) ?? file);
}

export async function readDiff(from: string, to: string, repository: GitOptions): Promise<Diff> {
  const unknown = new Refusal('invalid', `"${from}" and "${to}" are not both commits of ${repository.cwd}.`);
  if ([from, to].some((name) => !/^\w[\w./~^-]*$/.test(name))) throw unknown;

  const room = { source: TOTAL_BYTES, other: TOTAL_BYTES };
  const read = async (options: string[], paths: string[]): Promise<FileDiff[]> => {
    const reader = new DiffReader(room);
    const format = ['-r', '-z', '-M', '--raw', '--numstat', '--patch', '--ignore-submodules=none', ...options];
    const args = ['diff-tree', ...format, from, to, '--', ...paths.map((path) => `:(literal)${path}`)];
    const exit = await tryGit(args, { ...repository, onOutput: (chunk) => reader.add(chunk) });
    if (exit.code === 128) throw new Refusal('invalid', `${unknown.message} (${exit.stderr})`);
    outputOf(args, exit);
    reader.finish();
    return reader.files;
  };
  const readAsText = async (paths: string[]): Promise<FileDiff[]> => {
    const files: FileDiff[] = [];
    for (const file of await read(['--text'], paths)) files.push(await withChangeDecrypted(file, repository));
    return files;
  };
  return { from, to, files: await withSourceAsText(await read([], []), readAsText) };
}

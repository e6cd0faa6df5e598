import type { Diff, FileDiff } from '@countersign/shared';
import { Refusal } from '../core/model/refusal.ts';
import { type GitOptions, outputOf, tryGit } from './git.ts';

const FILE_BYTES = 1 << 20;
const TOTAL_BYTES = 8 << 20;
const BOUNDARY = '\ndiff --git ';
const STATUSES: Record<string, FileDiff['status']> = { A: 'added', D: 'deleted', R: 'renamed' };

const decode = (bytes: string): string => Buffer.from(bytes, 'latin1').toString();

/** Splits git's output as it comes: first the listing, then one patch after another. It holds bytes as latin1. */
class DiffReader {
  listing = '';
  readonly patches: (string | null)[] = [];
  private inListing = true;
  private pending = '';
  private oversized = false;
  private keptBytes = 0;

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
    const fits = !this.oversized && patch.length <= Math.min(FILE_BYTES, TOTAL_BYTES - this.keptBytes);
    this.patches.push(fits ? decode(patch) : null);
    if (fits) this.keptBytes += patch.length;
    this.oversized = false;
  }
}

/** The listing holds every file's raw record, then every file's line counts, in the order of the patches. */
function filesOf({ listing, patches }: DiffReader): FileDiff[] {
  const fields = decode(listing).split('\0');
  let at = 0;
  const next = (): string => fields[at++] ?? '';

  const records: { statusLetter: string; path: string; oldPath: string | null }[] = [];
  while (fields[at]?.startsWith(':')) {
    const statusLetter = next().split(' ')[4]?.[0] ?? 'M';
    records.push({ statusLetter, oldPath: statusLetter === 'R' ? next() : null, path: next() });
  }

  let patchAt = 0;
  return records.map(({ statusLetter, path, oldPath }) => {
    const [added, deleted] = next().split('\t');
    if (oldPath !== null) at += 2;
    // A file that became a link, or the reverse, is printed as a deletion and an addition.
    const parts = Array.from({ length: statusLetter === 'T' ? 2 : 1 }, () => patches[patchAt++] ?? null);
    return {
      path,
      oldPath,
      status: STATUSES[statusLetter] ?? 'modified',
      additions: Number(added) || 0,
      deletions: Number(deleted) || 0,
      binary: added === '-',
      patch: parts.includes(null) ? null : parts.join(''),
    };
  });
}

export async function readDiff(from: string, to: string, repository: GitOptions): Promise<Diff> {
  const unknown = new Refusal('invalid', `"${from}" and "${to}" are not both commits of ${repository.cwd}.`);
  if ([from, to].some((name) => !/^\w[\w./~^-]*$/.test(name))) throw unknown;

  const reader = new DiffReader();
  const args = [
    'diff-tree',
    '-r',
    '-z',
    '-M',
    '--raw',
    '--numstat',
    '--patch',
    '--ignore-submodules=none',
    from,
    to,
    '--',
  ];
  const exit = await tryGit(args, { ...repository, onOutput: (chunk) => reader.add(chunk) });
  if (exit.code === 128) throw new Refusal('invalid', `${unknown.message} (${exit.stderr})`);
  outputOf(args, exit);
  reader.finish();
  return { from, to, files: filesOf(reader) };
}

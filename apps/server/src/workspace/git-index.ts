import { lstatSync } from 'node:fs';
import { LRUCache } from 'lru-cache';

export interface IndexEntry {
  /** The letter of `git ls-files -v`. */
  mark: string;
  mode: string;
  id: string;
  isUnmerged: boolean;
  /** The path, with one character for each byte. */
  rawPath: string;
}

/** By the index's file. They outlast a job, since most steps find the index as the last one left it. */
const listings = new LRUCache<string, { stamp: string; entries: IndexEntry[] }>({ max: 100 });

/** Passes over ordinary files and links, which are nearly all of a large index. */
const UNUSUAL_ENTRY = /(?<=^|\0)(?!H 1[02]0)(\S) (\d+) (\w+) (\d)\t([^\0]+)/g;

const isMissing = ({ mark }: IndexEntry): boolean => mark.toUpperCase() === 'R';

/** A worktree's index. */
export class GitIndex {
  constructor(
    private readonly file: string,
    private readonly git: (args: string[]) => Promise<Buffer>,
  ) {}

  /** The submodules, the files in conflict, and the files that are marked as unchanged or left out. */
  async specialEntries(): Promise<IndexEntry[]> {
    return this.known() ?? (await this.list([])).special;
  }

  /** The paths whose files are gone, with one character for each byte. */
  async missingFiles(): Promise<string[]> {
    return (await this.list(['--deleted'])).missing.map(({ rawPath }) => rawPath);
  }

  /** For a command that writes the index again with the same entries, as a commit does. */
  async whileRewritten<T>(command: () => Promise<T>): Promise<T> {
    const entries = this.known();
    const result = await command();
    if (entries) listings.set(this.file, { stamp: this.stamp(), entries });
    return result;
  }

  private stamp(): string {
    const stats = lstatSync(this.file, { bigint: true, throwIfNoEntry: false });
    return `${stats?.ino} ${stats?.size} ${stats?.ctimeNs}`;
  }

  private known(): IndexEntry[] | undefined {
    const listing = listings.get(this.file);
    return listing?.stamp === this.stamp() ? listing.entries : undefined;
  }

  private async list(options: string[]): Promise<{ special: IndexEntry[]; missing: IndexEntry[] }> {
    const stamp = this.stamp();
    const output = await this.git(['ls-files', '-z', '-v', '--stage', ...options]);
    const entries = [...output.toString('latin1').matchAll(UNUSUAL_ENTRY)].map(
      ([, mark = '', mode = '', id = '', stage, rawPath = '']) => ({
        mark,
        mode,
        id,
        isUnmerged: stage !== '0',
        rawPath,
      }),
    );
    // Git lists a missing file a second time, with a letter for that.
    const special = entries.filter((entry) => !isMissing(entry));
    listings.set(this.file, { stamp, entries: special });
    return { special, missing: entries.filter(isMissing) };
  }
}

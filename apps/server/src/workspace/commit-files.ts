// Reads and makes commits without a checkout. Paths and texts have one character for each byte, so none is altered.
import { rmSync } from 'node:fs';
import { outputOf } from './git.ts';
import { Worktree } from './worktree.ts';

/** A file, by git's id or by its text. */
export type FileVersion = { path: string; mode: string } & ({ id: string } | { text: string });
export type StoredFile = Extract<FileVersion, { id: string }>;

/** The paths differ for a file that was renamed. */
export interface StoredChange {
  before: StoredFile | null;
  after: StoredFile | null;
}

/** The lines from `oldStart` up to `oldEnd` became those from `start` up to `end`. They count from 0. */
export interface LineEdit {
  oldStart: number;
  oldEnd: number;
  start: number;
  end: number;
}

const MAX_TEXT_BYTES = 1 << 20;
const IDENTITY = ['user.name=Countersign', 'user.email=countersign@localhost'];

const bytesOf = (text: string): Buffer => Buffer.from(text, 'latin1');

async function rawGit(worktree: Worktree, args: string[], input?: string): Promise<string> {
  const options = input === undefined ? {} : { input: bytesOf(input) };
  return outputOf(args, await worktree.tryGit(args, options)).toString('latin1');
}

export class CommitFiles {
  readonly paths: string[];
  private readonly texts = new Map<string, string>();

  static async list(worktree: Worktree, commit: string): Promise<CommitFiles> {
    const listing = await rawGit(worktree, ['ls-tree', '-r', '-z', '--long', commit]);
    const files = [...listing.matchAll(/(\d+) blob (\w+) +(\d+)\t([^\0]+)/g)].map(
      ([, mode = '', id = '', size, path = '']) =>
        [path, mode.startsWith('100') && Number(size) <= MAX_TEXT_BYTES ? id : null] as const,
    );
    return new CommitFiles(worktree, commit, new Map(files));
  }

  private constructor(
    private readonly worktree: Worktree,
    readonly id: string,
    /** Null for a link, and for a file that is too large to read. */
    private readonly ids: Map<string, string | null>,
  ) {
    this.paths = [...ids.keys()];
  }

  has(path: string): boolean {
    return this.ids.has(path);
  }

  /** The text files with a line that matches this extended regular expression. */
  async pathsMatching(pattern: string): Promise<string[]> {
    const args = ['grep', '-lzIE', '--no-color', '--no-textconv', '-e', pattern, this.id, '--'];
    const exit = await this.worktree.tryGit(args);
    const names = exit.code === 1 ? [] : outputOf(args, exit).toString('latin1').split('\0').filter(Boolean);
    return names.map((name) => name.slice(this.id.length + 1));
  }

  /** Reads many files with one command, for `text` to give. */
  async load(paths: string[]): Promise<void> {
    const ids = paths.flatMap((path) => this.ids.get(path) ?? []).filter((id) => !this.texts.has(id));
    if (ids.length === 0) return;
    const output = await rawGit(this.worktree, ['cat-file', '--batch=%(objectsize)'], `${ids.join('\n')}\n`);
    let offset = 0;
    for (const id of ids) {
      const start = output.indexOf('\n', offset) + 1;
      const end = start + Number(output.slice(offset, start));
      this.texts.set(id, output.slice(start, end));
      offset = end + 1;
    }
  }

  /** Null for what is missing, binary, very large or no plain file. */
  async text(path: string): Promise<string | null> {
    await this.load([path]);
    const text = this.texts.get(this.ids.get(path) ?? '');
    return text === undefined || text.includes('\0') ? null : text;
  }
}

export async function changedFiles(worktree: Worktree, from: string, to: string): Promise<StoredChange[]> {
  const output = await rawGit(worktree, ['diff-tree', '-r', '-z', '-M', '--ignore-submodules=none', from, to]);
  const records = output.matchAll(/:(\d+) (\d+) (\w+) (\w+) (?:R\d+\0([^\0]+)|[A-Z])\0([^\0]+)\0/g);
  const version = (path: string, mode: string, id: string): StoredFile | null =>
    Number(mode) === 0 ? null : { path, mode, id };
  return [...records].map(([, oldMode = '', mode = '', oldId = '', id = '', oldPath, path = '']) => ({
    before: version(oldPath ?? path, oldMode, oldId),
    after: version(path, mode, id),
  }));
}

async function idOf(worktree: Worktree, file: FileVersion): Promise<string> {
  if ('id' in file) return file.id;
  return worktree.git(['hash-object', '-w', '--no-filters', '--stdin'], { input: bytesOf(file.text) });
}

export async function lineEdits(worktree: Worktree, before: FileVersion, after: FileVersion): Promise<LineEdit[]> {
  const options = ['--unified=0', '--inter-hunk-context=0', '--text', '--no-color', '--no-ext-diff', '--no-textconv'];
  const patch = await rawGit(worktree, ['diff', ...options, await idOf(worktree, before), await idOf(worktree, after)]);
  // An empty range is named by the line before it.
  const range = (first: string, count: string): [number, number] => {
    const start = Number(first) - (count === '0' ? 0 : 1);
    return [start, start + Number(count)];
  };
  return [...patch.matchAll(/\n@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/g)].map(
    ([, oldFirst = '', oldCount = '1', first = '', count = '1']) => {
      const [[oldStart, oldEnd], [start, end]] = [range(oldFirst, oldCount), range(first, count)];
      return { oldStart, oldEnd, start, end };
    },
  );
}

/** Makes a commit on no branch, in which `files` replace those of `parent`. Null deletes one. */
export async function commitWith(
  { location, gitDir }: Worktree,
  parent: string,
  files: ReadonlyMap<string, FileVersion | null>,
  indexFile: string,
): Promise<string> {
  const worktree = new Worktree({ ...location, env: { ...location.env, GIT_INDEX_FILE: indexFile } }, gitDir);
  const [removals, additions]: [string[], string[]] = [[], []];
  for (const [path, file] of files) {
    if (file) additions.push(`${file.mode} ${await idOf(worktree, file)}\t${path}\0`);
    else removals.push(`0 ${'0'.repeat(parent.length)}\t${path}\0`);
  }
  try {
    await worktree.git(['read-tree', parent]);
    await rawGit(worktree, ['update-index', '-z', '--index-info'], [...removals, ...additions].join(''));
    const tree = await worktree.git(['write-tree']);
    return await worktree.git(['commit-tree', '--no-gpg-sign', '-p', parent, '-m', 'Probe', tree], {
      config: IDENTITY,
    });
  } finally {
    rmSync(indexFile, { force: true });
  }
}

// Reads and makes commits without a checkout. Paths and texts have one character for each byte, so none is altered.

import { rmSync } from 'node:fs';
import { fallbackIdentity } from './config.ts';
import { outputOf } from './git.ts';
import { GITLINK, parseBlobs, parseChanges, parseTree, splitList } from './git-output.ts';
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

/** Enough to read commits. */
type GitRunner = Pick<Worktree, 'tryGit' | 'gitBytes'>;

const MAX_TEXT_BYTES = 1 << 20;

const bytesOf = (text: string): Buffer => Buffer.from(text, 'latin1');

async function rawGit(worktree: GitRunner, args: string[], input?: string): Promise<string> {
  return (await worktree.gitBytes(args, input === undefined ? {} : { input: bytesOf(input) })).toString('latin1');
}

export class CommitFiles {
  readonly paths: string[];
  private readonly texts = new Map<string, string>();

  static async list(worktree: GitRunner, commit: string): Promise<CommitFiles> {
    const listing = await rawGit(worktree, ['ls-tree', '-r', '-z', '--long', commit]);
    const files = parseTree(listing)
      .filter(({ mode }) => mode !== GITLINK)
      .map(
        ({ mode, id, path, size = 0 }) => [path, mode.startsWith('100') && size <= MAX_TEXT_BYTES ? id : null] as const,
      );
    return new CommitFiles(worktree, commit, new Map(files));
  }

  private constructor(
    private readonly worktree: GitRunner,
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
    const names = exit.code === 1 ? [] : splitList(outputOf(args, exit).toString('latin1'));
    return names.map((name) => name.slice(this.id.length + 1));
  }

  /** Reads many files with one command, for `text` to give. */
  async load(paths: string[]): Promise<void> {
    const ids = paths.flatMap((path) => this.ids.get(path) ?? []).filter((id) => !this.texts.has(id));
    if (ids.length === 0) return;
    const blobs = parseBlobs(await this.worktree.gitBytes(['cat-file', '--batch'], { input: `${ids.join('\n')}\n` }));
    for (const [place, id] of ids.entries()) this.texts.set(id, blobs[place]?.toString('latin1') ?? '');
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
  const ifPresent = (file: StoredFile): StoredFile | null => (Number(file.mode) === 0 ? null : file);
  return parseChanges(output).map(({ before, after }) => ({ before: ifPresent(before), after: ifPresent(after) }));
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
      config: fallbackIdentity(new Map()),
    });
  } finally {
    rmSync(indexFile, { force: true });
  }
}

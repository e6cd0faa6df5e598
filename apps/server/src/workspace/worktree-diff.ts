import { cpSync, existsSync, lstatSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Diff, type FileDiff, WORKTREE } from '@countersign/shared';
import { listOf } from './commits/staging.ts';
import { withTemporaryFolder } from './files/folders.ts';
import { readDiff } from './history/diff.ts';
import { gitDirOf } from './layout.ts';
import type { StatusEntry } from './status.ts';
import { Worktree, type WorktreeLocation } from './worktree.ts';

/** Changed files past these are listed without their lines, as a stray install or dump would be read at every look. */
const MAX_FILES = 2000;
const MAX_FILE_BYTES = 4 << 20;
/** A split index would be written beside the run's own. */
const ONE_INDEX_FILE = ['core.splitIndex=false'];

/** The worktree with an index and an object store in `scratch`, so that git writes nothing of the run's. */
function withScratchIndex(location: WorktreeLocation, gitDir: string, scratch: string): Worktree {
  const [index, objects] = [join(scratch, 'index'), join(scratch, 'objects')];
  // Git compares the index's own time with those of its entries.
  cpSync(join(gitDir, 'index'), index, { preserveTimestamps: true });
  mkdirSync(objects);
  const env = {
    ...location.env,
    GIT_INDEX_FILE: index,
    GIT_OBJECT_DIRECTORY: objects,
    GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(location.commonDir, 'objects')),
  };
  return new Worktree({ ...location, env }, gitDir);
}

const withoutLines = ({ path, staged }: StatusEntry): FileDiff => ({
  path,
  oldPath: null,
  status: staged === '?' || staged === 'A' ? 'added' : 'modified',
  oldMode: null,
  newMode: null,
  additions: 0,
  deletions: 0,
  binary: false,
  patch: null,
});

/** Writes the tree that a commit would hold now, and gives the changes that were too many or too large for it. */
async function writeTree(worktree: Worktree): Promise<{ tree: string; leftOut: StatusEntry[] }> {
  const all = await worktree.status();
  const edits = all.filter((entry) => !worktree.isPrivate(entry) && entry.unstaged !== ' ');
  const sizeOf = ({ path }: StatusEntry): number =>
    lstatSync(join(worktree.path, path), { throwIfNoEntry: false })?.size ?? 0;
  const isReadable = (entry: StatusEntry): boolean => !entry.path.endsWith('/') && sizeOf(entry) <= MAX_FILE_BYTES;
  const isDeleted = ({ staged, unstaged }: StatusEntry): boolean => unstaged === 'D' && staged !== 'U';
  const written = edits.filter((entry) => !isDeleted(entry));
  const read = new Set(written.slice(0, MAX_FILES).filter(isReadable));
  const leftOut = written.filter((entry) => !read.has(entry));

  const update = (options: string[], entries: StatusEntry[]): Promise<string> =>
    worktree.git(['update-index', ...options, '-z', '--stdin'], { input: listOf(entries), config: ONE_INDEX_FILE });
  const leaked = all.filter((entry) => worktree.isPrivate(entry) && entry.staged === 'A');
  await update(['--force-remove'], [...leaked, ...edits.filter(isDeleted), ...leftOut]);
  await update(['--add', '--remove', '--replace'], [...read]);
  return { tree: await worktree.git(['write-tree'], { config: ONE_INDEX_FILE }), leftOut };
}

/**
 * How the worktree's files differ from a commit, without private files. It changes nothing, so a writer may be at work.
 * Null while the worktree is not there, or not yet set up.
 */
export async function readWorktreeDiff(location: WorktreeLocation, from: string): Promise<Diff | null> {
  const gitDir = existsSync(join(location.path, '.git')) ? gitDirOf(location.commonDir, location.path) : null;
  if (!gitDir || !new Worktree(location, gitDir).notes.setup) return null;
  return withTemporaryFolder('diff', async (scratch) => {
    const worktree = withScratchIndex(location, gitDir, scratch);
    const { tree, leftOut } = await writeTree(worktree);
    // What is being merged in is other people's work.
    const { mergeHead } = worktree;
    const start = mergeHead && (await worktree.isAncestor(from, mergeHead)) ? mergeHead : from;
    const env = { ...worktree.location.env, GIT_DIR: location.commonDir };
    const { files } = await readDiff(start, tree, { cwd: scratch, env });
    const unread = new Set(leftOut.map(({ path }) => path));
    const listed = [...files.filter(({ path }) => !unread.has(path)), ...leftOut.map(withoutLines)];
    return { from: start, to: WORKTREE, files: listed };
  });
}

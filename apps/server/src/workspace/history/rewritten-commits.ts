// Follows a commit through a rewrite of its branch, without reading its lines: later work may have changed them all.
import { hasCommit } from '../ancestry.ts';
import { type GitOptions, git } from '../git.ts';

interface Traits {
  id: string;
  tree: string;
  /** The author, the time of writing and the message, all of which a rebase keeps. */
  authorship: string;
}

async function readTraits(revisions: string[], options: GitOptions): Promise<Traits[]> {
  const format = '--format=%H%n%T%n%ae %at %B';
  const records = (await git(['log', '-z', '--no-show-signature', format, ...revisions, '--'], options)).split('\0');
  return records.filter(Boolean).map((record) => {
    const [id = '', tree = '', ...authorship] = record.trim().split('\n');
    return { id, tree, authorship: authorship.join('\n') };
  });
}

/**
 * The oldest of the commits in `range` that stands for `lost`. A rebased copy has its authorship. A squash has the files
 * that the branch had at `lost` or later, which git's logs remember.
 */
export async function findSuccessor(lost: string, range: string[], options: GitOptions): Promise<string | null> {
  if (!(await hasCommit(lost, options))) return null;
  const candidates = await readTraits([...range, `^${lost}`], options);
  if (candidates.length === 0) return null;
  const [original] = await readTraits(['-1', lost], options);
  const later = await readTraits(['--reflog', '--ancestry-path', `^${lost}`], options);
  const trees = new Set([original?.tree, ...later.map(({ tree }) => tree)]);
  return (
    candidates.findLast(({ tree, authorship }) => authorship === original?.authorship || trees.has(tree))?.id ?? null
  );
}

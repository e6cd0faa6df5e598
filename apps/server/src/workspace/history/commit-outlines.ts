// As much of a commit as shows whether it may be a revert, so that few have to be compared with a change.
import { LRUCache } from 'lru-cache';
import { digest } from '../../hash.ts';
import { type GitOptions, git } from '../git.ts';

const NUMSTAT = ['diff-tree', '-r', '-z', '--numstat', '--no-renames', '--ignore-submodules=none'];
const SPEAKS_OF_UNDOING = /\b(revert|undo|roll(s|ed|ing)? ?back|back(s|ed|ing)? ?out)/i;

export interface DiffOutline {
  paths: string[];
  /** The same for diffs that add and remove as many lines in each file. */
  shape: string;
}

export interface CommitOutline {
  id: string;
  shape: string;
  /** The commits, perhaps abbreviated, that git's own message says it reverts. */
  reverts: string[];
  /** The paths that it changes, if its subject speaks of undoing something. */
  undoesIn: Set<string> | null;
}

/** Commits never change, and each is asked about once for every run that landed before it. */
const known = new LRUCache<string, CommitOutline>({ max: 5000 });

export async function outlineDiff(from: string, to: string, options: GitOptions): Promise<DiffOutline> {
  const listing = await git([...NUMSTAT, from, to], options);
  return { paths: [...listing.matchAll(/\S+\t\S+\t([^\0]+)/g)].map(([, path = '']) => path), shape: digest(listing) };
}

/** A merge is compared with its first parent. */
export async function outlineCommit(id: string, options: GitOptions): Promise<CommitOutline> {
  const cached = known.get(id);
  if (cached) return cached;
  const [headers = '', subject = '', ...body] = (await git(['cat-file', 'commit', id], options)).split('\n\n');
  const { paths, shape } = await outlineDiff(/^parent (\w+)$/m.exec(headers)?.[1] ?? id, id, options);
  const named = [subject, ...body].join('\n').matchAll(/This reverts commit ([0-9a-f]{7,})/g);
  const reverts = [...named].map(([, commit = '']) => commit);
  const outline = { id, shape, reverts, undoesIn: SPEAKS_OF_UNDOING.test(subject) ? new Set(paths) : null };
  known.set(id, outline);
  return outline;
}

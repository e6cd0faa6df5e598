import { existsSync, lstatSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fallbackIdentity } from '../config.ts';
import { readPlainFile } from '../files/plain-file.ts';
import { decodePath, rawInput } from '../files/raw-paths.ts';
import { outputOf } from '../git.ts';
import { GITLINK, splitList } from '../git-output.ts';
import { updateSubmodules } from '../submodules/submodules.ts';
import { tryWritingFiles } from '../unwritten-files.ts';
import type { Worktree } from '../worktree.ts';
import { discardChanges } from './restore.ts';
import { snapshot } from './staging.ts';

export async function conflictsIn(worktree: Worktree): Promise<string[]> {
  const unmerged = (await worktree.index.specialEntries()).filter(({ isUnmerged }) => isUnmerged);
  return [...new Set(unmerged.map(({ rawPath }) => decodePath(rawPath)))];
}

const hasMarkers = (worktree: Worktree, path: string): boolean =>
  /^<{7,} /m.test(readPlainFile(join(worktree.path, path)) ?? '');

/** Git writes these after the files of a merge. */
const mergeMark = ({ gitDir }: Worktree): string | undefined =>
  ['MERGE_HEAD', 'MERGE_MSG'].map((name) => join(gitDir, name)).find(existsSync);

/** A commit removes those marks. What is left is the one that git writes as a merge begins. */
function committedMergeMark({ gitDir }: Worktree, moves: string[]): string | undefined {
  const mark = join(gitDir, 'ORIG_HEAD');
  return moves.some((move) => move.includes('\tcommit (merge)')) && existsSync(mark) ? mark : undefined;
}

/** Whether a file in conflict holds one side's version, and has not been written since git stopped at the conflict. */
async function isAsGitLeftIt(
  worktree: Worktree,
  path: string,
  listing = '--unmerged',
  mark = mergeMark(worktree),
): Promise<boolean> {
  const file = worktree.stampOf(path) === null ? null : lstatSync(join(worktree.path, path));
  // The index is the last resort, as other commands write it too.
  if (!file || file.ctimeMs > statSync(mark ?? join(worktree.gitDir, 'index')).mtimeMs) return false;
  if (!file.isFile()) return true;
  const stages = await worktree.git(['ls-files', listing, '--', `:(literal)${path}`]);
  const side = (stages.match(/ (\w+) 2\t/) ?? stages.match(/ (\w+) 3\t/))?.[1];
  return side === (await worktree.git(['hash-object', '--', path]));
}

/**
 * The conflicts that show no markers, as in a binary file or one that a side deleted, and that nobody has written,
 * removed or staged since. Committing them would take one side unseen. Outside a merge, also those with markers.
 */
export async function untouchedConflicts(worktree: Worktree): Promise<string[]> {
  const stamps = new Map(worktree.isMerging ? worktree.notes.unmarkedConflicts : []);
  const untouched: string[] = [];
  for (const path of await conflictsIn(worktree)) {
    // The commit of a merge is searched for markers later, but that of a cherry-pick looks like any other.
    if (!worktree.isMerging && hasMarkers(worktree, path)) untouched.push(path);
    // What a writer began itself has no stamps.
    else if (stamps.get(path) === worktree.stampOf(path) || (await isAsGitLeftIt(worktree, path))) untouched.push(path);
  }
  return untouched;
}

/**
 * A writer's `git add -A` marks a conflict that shows no markers as resolved, though nobody has looked at it. This puts
 * such conflicts back in the index, and says whether there were any. `moves` are the writer's lines of HEAD's log.
 */
export async function reopenUnseenConflicts(worktree: Worktree, moves: string[]): Promise<boolean> {
  const { merging, unmarkedConflicts } = worktree.notes;
  const stamps = new Map(merging ? unmarkedConflicts : []);
  const mark = mergeMark(worktree) ?? committedMergeMark(worktree, moves);
  if (!mark && stamps.size === 0) return false;
  const stages = splitList((await worktree.gitBytes(['ls-files', '-z', '--resolve-undo'])).toString('latin1'));
  const rawPathOf = (stage: string): string => stage.slice(stage.indexOf('\t') + 1);
  const lines: string[] = [];
  for (const rawPath of new Set(stages.map(rawPathOf))) {
    const path = decodePath(rawPath);
    const own = stages.filter((stage) => rawPathOf(stage) === rawPath);
    // A submodule is decided by a checkout inside it, which need not change its folder.
    if (own.some((stage) => stage.startsWith(GITLINK))) continue;
    const isUnseen = stamps.has(path)
      ? stamps.get(path) === worktree.stampOf(path)
      : mark !== undefined && (await isAsGitLeftIt(worktree, path, '--resolve-undo', mark));
    // The mode 0 removes what was staged.
    if (isUnseen) lines.push(...own.slice(0, 1).map((stage) => stage.replace(/^\d+/, '0')), ...own);
  }
  if (lines.length === 0) return false;
  await worktree.git(['update-index', '-z', '--index-info'], { input: rawInput(lines) });
  // The next writer's work is told from git's by this mark.
  if (!mergeMark(worktree)) writeFileSync(join(worktree.gitDir, 'MERGE_MSG'), '');
  return true;
}

/** Merges `commit` into the files and the index, for the next commit to conclude. Returns the paths in conflict. */
export async function beginMerge(worktree: Worktree, commit: string, options: string[] = []): Promise<string[]> {
  const args = ['merge', '--no-commit', '--no-ff', '--no-verify-signatures', '--no-autostash', ...options, commit];
  // Rerere is off, so that git does not silently apply a resolution that it remembers from another merge.
  const config = [...fallbackIdentity(await worktree.config()), 'rerere.enabled=false'];
  worktree.notes.record({ ownMerge: commit });
  const exit = await tryWritingFiles(worktree, args, { config });
  if (!worktree.isMerging) outputOf(args, exit);
  return exit.code === 0 ? [] : conflictsIn(worktree);
}

/** Begins the merge that a `sync` job asks for, which stays owed until the branch contains `commit`. */
export async function beginSync(worktree: Worktree, commit: string): Promise<void> {
  worktree.notes.record({ merging: commit });
  const conflicts = await beginMerge(worktree, commit);
  const unmarkedConflicts = conflicts.flatMap((path): [string, string][] => {
    const stamp = worktree.stampOf(path);
    return stamp === null || hasMarkers(worktree, path) ? [] : [[path, stamp]];
  });
  worktree.notes.record({ unmarkedConflicts });
}

/** The commit that a `sync` job began to merge, if the branch does not contain it yet. */
async function pendingMerge(worktree: Worktree): Promise<string | null> {
  const { merging } = worktree.notes;
  if (!merging || !(await worktree.isAncestor(merging, 'HEAD'))) return merging;
  worktree.notes.record({ merging: null });
  return null;
}

/** Starts a `sync` job's merge again if an agent aborted it, or it was lost when the worktree was rebuilt. */
export async function resumeMerge(worktree: Worktree): Promise<void> {
  const commit = worktree.isMerging ? null : await pendingMerge(worktree);
  if (!commit || (await untouchedConflicts(worktree)).length > 0) return;
  const head = await worktree.git(['rev-parse', 'HEAD']);
  await discardChanges(worktree, await snapshot(worktree, 'chore: keep work done before the merge'));
  try {
    await beginSync(worktree, commit);
    await updateSubmodules(worktree, 'HEAD');
  } finally {
    // No guard or hook has seen the snapshot, so its changes go into the commit that concludes the merge.
    await worktree.git(['update-ref', 'HEAD', head]);
  }
}

/** The latest commit of the base branch that `commit` holds, unless HEAD holds it too. */
async function newForkPoint(worktree: Worktree, commit: string, baseRef: string): Promise<string | null> {
  const fork = (await worktree.tryGit(['merge-base', commit, `refs/heads/${baseRef}`])).stdout.toString().trim();
  return fork && !(await worktree.isAncestor(fork, 'HEAD')) ? fork : null;
}

/**
 * If the branch was rebased onto the commit that was being merged, or onto the base branch, the conflicts have been
 * resolved. The files are then committed as that merge.
 */
export async function treatRebaseAsMerge(
  worktree: Worktree,
  rebased: string,
  baseRef: string | undefined,
): Promise<void> {
  const { merging } = worktree.notes;
  const isOntoMerge = merging !== null && (await worktree.isAncestor(merging, rebased));
  const onto = isOntoMerge ? merging : baseRef && (await newForkPoint(worktree, rebased, baseRef));
  if (onto) writeFileSync(join(worktree.gitDir, 'MERGE_HEAD'), `${onto}\n`);
}

// A person may use git in a run's worktree, or empty it, between two jobs. This keeps the next job from taking what it
// finds for the run's work.
import { existsSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { decodePath } from './files/raw-paths.ts';
import { OPERATIONS, unfinishedOperation } from './layout.ts';
import { restoreUnwrittenFiles, writeFiles } from './unwritten-files.ts';
import type { Worktree } from './worktree.ts';

/** For how long after its runner's last sign of life a writer may still have been at work. */
export const OUTLIVES_RUNNER_MS = 60_000;

/** Checks out the tracked files that are missing, and has the worktree set up again. No file that exists is touched. */
export async function restoreMissingFiles(worktree: Worktree): Promise<void> {
  if (!existsSync(join(worktree.gitDir, 'index'))) await worktree.git(['read-tree', 'HEAD']);
  const input = await worktree.gitBytes(['ls-files', '-z', '--deleted', '--deduplicate']);
  if (input.length === 0) return worktree.notes.record({ isRefilling: false });
  worktree.notes.record({ needsSetup: true, isRefilling: true });
  if (worktree.isMerging && worktree.notes.merging) {
    // A file in conflict has no one version to check out, so the merge is called off. `resumeMerge` begins it again.
    await worktree.git(['reset', '--quiet']);
    return restoreMissingFiles(worktree);
  }
  await worktree.git(['checkout-index', '-z', '--stdin'], { input });
  worktree.notes.record({ isRefilling: false });
}

/**
 * Whether most tracked files are gone, and were neither moved nor deleted with git. Names at the top that begin with a
 * dot are not counted, as `rm -rf *` leaves those.
 */
async function isEmptied(worktree: Worktree): Promise<boolean> {
  const counted = (paths: string[]): string[] => [...new Set(paths)].filter((path) => /^[^.]/.test(path));
  const list = async (...args: string[]): Promise<string[]> =>
    counted((await worktree.git([...args, '-z'])).split('\0'));
  const missing = counted((await worktree.index.missingFiles()).map(decodePath));
  if (missing.length === 0) return false;
  const names = new Set(missing.map((path) => basename(path)));
  const moved = (await list('ls-files', '--others', '--exclude-standard')).filter((path) => names.has(basename(path)));
  const present = (await list('ls-files')).length - missing.length + moved.length;
  // An editor may have saved one of them since.
  const written = await list('diff-files', '--name-only', '--diff-filter=M', '--ignore-submodules');
  return missing.length - moved.length > Math.max(present - Math.min(written.length + moved.length, 1), 0);
}

/** Brings the files back to a folder that was emptied, unless a writer did that. Returns whether it did. */
export async function refillIfEmptied(worktree: Worktree): Promise<boolean> {
  await restoreUnwrittenFiles(worktree);
  const { isRefilling, writer } = worktree.notes;
  if (!isRefilling && (writer?.hasEnded || !(await isEmptied(worktree)))) return false;
  await restoreMissingFiles(worktree);
  return true;
}

/** When HEAD last moved, or git began an operation that is still unfinished, by the clock of the file system. */
function lastGitUse({ gitDir }: Worktree): number {
  const files = ['HEAD', join('logs', 'HEAD'), 'reftable', ...Object.keys(OPERATIONS)];
  return Math.max(...files.map((file) => statSync(join(gitDir, file), { throwIfNoEntry: false })?.mtimeMs ?? 0));
}

/** Notes where a writer begins. If the one before it died before its commit, its work counts as this one's. */
export async function noteWriterStart(worktree: Worktree, head: string, canUseGit: boolean): Promise<void> {
  const { writer } = worktree.notes;
  const start = (writer?.canUseGit && writer) || {
    from: (await worktree.tip()) ?? head,
    logLength: canUseGit ? (await worktree.headLog()).length : 0,
    canUseGit,
  };
  worktree.notes.record({ writer: { lastGitUse: null, ...start, hasEnded: false, lastTip: null } });
}

/** Notes that all that has been done with git so far was the writer's. */
export async function noteWriterEnd(worktree: Worktree): Promise<void> {
  const { writer } = worktree.notes;
  const end = { hasEnded: true, lastGitUse: lastGitUse(worktree), lastTip: await worktree.tip() };
  if (writer) worktree.notes.record({ writer: { ...writer, ...end } });
}

/** The same for a writer whose runner died, unless git has been used since the runner was last known to be alive. */
export async function noteLostWriter(worktree: Worktree, aliveAt: number): Promise<void> {
  const { writer } = worktree.notes;
  if (!writer || writer.hasEnded) return;
  const [used, tip] = [lastGitUse(worktree), await worktree.tip()];
  // A commit from just after that may still be the writer's, and must go through the hooks.
  const lastTip = used <= aliveAt + OUTLIVES_RUNNER_MS ? tip : writer.from;
  worktree.notes.record({ writer: { ...writer, lastTip, ...(used <= aliveAt && { lastGitUse: used }) } });
}

/**
 * If the branch was moved from another checkout, the files here are still those of its old commit, and committing them
 * would undo the move. Only moves made here are in HEAD's log.
 */
async function followBranch(worktree: Worktree): Promise<void> {
  const [known, tip] = [(await worktree.headLog()).at(-1)?.split(' ')[1], await worktree.tip()];
  if (!known || !tip || known === tip) return;
  worktree.clearLocks();
  await worktree.git(['update-index', '-q', '--ignore-submodules', '--refresh']);
  await writeFiles(worktree, ['read-tree', '-m', '-u', known, tip]);
  await worktree.git(['update-ref', '-m', 'countersign: follow the branch', 'HEAD', tip, tip]);
}

/** Throws if a person has left the worktree off the run's branch, or in the middle of something. */
async function refuseIfInUse(worktree: Worktree): Promise<void> {
  const { path, gitDir, notes, location } = worktree;
  const operation = unfinishedOperation(gitDir);
  const isOwnMerge = operation === 'merge' && [notes.merging, notes.ownMerge].includes(worktree.mergeHead);
  if (operation && !isOwnMerge)
    throw new Error(`A ${operation} is unfinished in the worktree ${path}. Finish or abort it first.`);
  if (await worktree.isOnBranch()) return;
  const other = (await worktree.git(['branch', '--show-current'])) || 'a detached commit';
  throw new Error(`The worktree ${path} is on ${other}. Switch it back to ${location.branch} first.`);
}

/**
 * Makes sure that the worktree is the run's to change. `head` is where its branch is made again if it was deleted. What
 * a writer left, and no commit has yet dealt with, is not a person's, unless someone has used git there since.
 */
export async function reclaimWorktree(worktree: Worktree, head: string): Promise<void> {
  const { writer } = worktree.notes;
  const isAsWriterLeftIt = writer?.canUseGit && writer.lastGitUse === lastGitUse(worktree);
  if (!(await worktree.tip())) {
    worktree.clearLocks();
    await worktree.git(['update-ref', worktree.ref, head]);
  }
  if (!isAsWriterLeftIt) await refuseIfInUse(worktree);
  if (await worktree.isOnBranch()) await followBranch(worktree);
  if (isAsWriterLeftIt || !writer?.canUseGit) return;
  const tip = await worktree.tip();
  const personsTip = writer.lastTip && tip !== writer.lastTip ? tip : writer.personsTip;
  // The branches that were visited meanwhile may be a person's.
  worktree.notes.record({ writer: { ...writer, personsTip, logLength: (await worktree.headLog()).length } });
}

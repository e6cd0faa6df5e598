import { repairDotGitFile } from '../../workspace/checkout.ts';
import { Locks } from '../../workspace/locks.ts';
import { rewind } from '../../workspace/restore.ts';
import type { Worktree } from '../../workspace/worktree.ts';

export interface Inspection {
  tampered: boolean;
  /** The refs that keep what was taken out of the worktree. */
  kept: string[];
}

interface Reader {
  /** The commit that the branch was at when the first of the current readers began. */
  at: string;
  tampered: boolean;
}

const worktreeLocks = new Locks();
const readersByWorktree = new Map<string, Set<Reader>>();

/**
 * Undoes what readers changed. An untracked file does not count as tampering, and is removed only when the last reader
 * finishes.
 */
async function inspect(worktree: Worktree, commit: string, isLast: boolean): Promise<Inspection> {
  repairDotGitFile(worktree);
  const changes = await worktree.uncommitted();
  const tampered = changes.some(({ staged }) => staged !== '?') || !(await worktree.isAt(commit));
  return { tampered, kept: tampered || (isLast && changes.length > 0) ? await rewind(worktree, commit) : [] };
}

/**
 * Runs a read-only call, then restores the worktree. Several reviewers can share it at once. A change cannot be traced
 * to one of them, and any may have seen it, so all of them are marked as `tampered`.
 */
export async function asReader<T>(
  worktree: Worktree,
  head: string,
  read: (restoreTo: string) => Promise<T>,
): Promise<[T, Inspection]> {
  const { path } = worktree;
  const { reader, panel } = await worktreeLocks.exclusive(path, async () => {
    const panel = readersByWorktree.get(path) ?? new Set<Reader>();
    // If the branch moved before the readers began, its new commits are someone else's and must not be undone.
    const at = [...panel][0]?.at ?? (await worktree.tip()) ?? head;
    const reader = { at, tampered: at !== head };
    readersByWorktree.set(path, panel.add(reader));
    return { reader, panel };
  });
  const leave = (): void => {
    panel.delete(reader);
    if (panel.size === 0 && readersByWorktree.get(path) === panel) readersByWorktree.delete(path);
  };

  try {
    const result = await read(reader.at);
    return await worktreeLocks.exclusive(path, async () => {
      const { tampered, kept } = await inspect(worktree, reader.at, panel.size === 1).catch((error: Error) => {
        process.emitWarning(`The worktree ${path} could not be restored: ${error.message}`);
        return { tampered: true, kept: [] };
      });
      if (tampered) for (const other of panel) other.tampered = true;
      leave();
      return [result, { tampered: reader.tampered, kept }];
    });
  } finally {
    leave();
  }
}

/** Restores the worktree after a reader that died with its runner. */
export function restoreAfterLostReader(worktree: Worktree, commit: string): Promise<Inspection> {
  return worktreeLocks.exclusive(worktree.path, () => inspect(worktree, commit, true));
}

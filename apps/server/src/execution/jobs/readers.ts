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
  /** The commit that the readers found the branch at. */
  at: string;
  tampered: boolean;
}

const worktreeLocks = new Locks();
const readersByWorktree = new Map<string, Set<Reader>>();

/** Undoes what readers changed. An untracked file is no tampering, and stays until `isLast` reader leaves. */
async function inspect(worktree: Worktree, commit: string, isLast: boolean): Promise<Inspection> {
  repairDotGitFile(worktree);
  const changes = await worktree.uncommitted();
  const tampered = changes.some(({ staged }) => staged !== '?') || !(await worktree.isAt(commit));
  return { tampered, kept: tampered || (isLast && changes.length > 0) ? await rewind(worktree, commit) : [] };
}

/**
 * Runs `read`, then restores the worktree. Nobody can tell which reader of a panel made a change, and any of them may
 * have seen it, so it counts against all who are there.
 */
export async function asReader<T>(
  worktree: Worktree,
  head: string,
  read: (restoreTo: string) => Promise<T>,
): Promise<[T, Inspection]> {
  const { path } = worktree;
  const { reader, panel } = await worktreeLocks.exclusive(path, async () => {
    const panel = readersByWorktree.get(path) ?? new Set<Reader>();
    // A branch that moved before the readers came has someone else's commits, which must stay.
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

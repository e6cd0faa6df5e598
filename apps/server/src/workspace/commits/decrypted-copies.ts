// Git-crypt encrypts by path, so a file that is moved or copied out of its pattern would be committed in the clear.

import { join } from 'node:path';
import { readPlainFile } from '../files/plain-file.ts';
import { filtersOf } from '../filters.ts';
import { encryptedLines, linesOf } from '../history/encrypted-changes.ts';
import type { StatusEntry } from '../status.ts';
import type { Worktree } from '../worktree.ts';
import { listObjections, WorkRefused } from './guard.ts';

/** Throws `WorkRefused` if a file that git-crypt will not encrypt is a copy of one that it did. */
export async function refuseDecryptedCopies(worktree: Worktree, changes: StatusEntry[], base: string): Promise<void> {
  const originals = await encryptedLines({ cwd: worktree.location.repo, env: worktree.location.env }, base);
  if (originals.size === 0) return;
  const filters = await filtersOf(worktree, changes);
  const objections: string[] = [];
  for (const entry of changes) {
    if (filters.get(entry)?.startsWith('git-crypt')) continue;
    const lines = linesOf(readPlainFile(join(worktree.path, entry.path)) ?? '');
    for (const [original, secret] of originals) {
      // A file that was moved may have been edited too. Beside the original, a partial copy is usually a template.
      const isMoved = original === entry.path || readPlainFile(join(worktree.path, original), 1) === null;
      const kept = [...secret].filter((line) => lines.has(line)).length;
      if (isMoved ? kept > secret.size / 2 : kept === secret.size)
        objections.push(
          `${entry.path} would hold ${original} unencrypted: no git-crypt rule in .gitattributes covers it.`,
        );
    }
  }
  if (objections.length > 0) throw new WorkRefused(listObjections(objections));
}

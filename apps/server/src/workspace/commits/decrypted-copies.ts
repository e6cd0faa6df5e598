// Git-crypt encrypts by path, so a file that is moved or copied out of its pattern would be committed in the clear.

import { join } from 'node:path';
import { readPlainFile } from '../files/plain-file.ts';
import { filtersOf } from '../filters.ts';
import { askGit } from '../git.ts';
import { splitList } from '../git-output.ts';
import { keyFiles, readDecrypted } from '../history/encrypted-changes.ts';
import type { StatusEntry } from '../status.ts';
import type { Worktree } from '../worktree.ts';
import { listObjections, WorkRefused } from './guard.ts';

const linesOf = (text: string): Set<string> => new Set(text.match(/\S(?:.*\S)?/g));

/** The lines of each file that the commit holds encrypted. There are none in a locked repository. */
async function encryptedLines({ location }: Worktree, commit: string): Promise<Map<string, Set<string>>> {
  const repository = { cwd: location.repo, env: location.env };
  const [keys, files] = [keyFiles(repository), new Map<string, Set<string>>()];
  if (keys.length === 0) return files;
  const search = ['grep', '-l', '-z', '--no-textconv', '--fixed-strings', 'GITCRYPT', commit];
  for (const blob of splitList((await askGit(search, repository)) ?? '')) {
    const isEncrypted = (await readDecrypted(blob, [], repository)) === null;
    const lines = linesOf((isEncrypted && (await readDecrypted(blob, keys, repository))?.toString()) || '');
    if (lines.size > 0) files.set(blob.slice(commit.length + 1), lines);
  }
  return files;
}

/** Throws `WorkRefused` if a file that git-crypt will not encrypt is a copy of one that it did. */
export async function refuseDecryptedCopies(worktree: Worktree, changes: StatusEntry[], base: string): Promise<void> {
  const originals = await encryptedLines(worktree, base);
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

// A commit holds git-crypt's files as ciphertext, in which no reviewer could read a change.

import { readdirSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { FileDiff } from '@countersign/shared';
import { withTemporaryFolder } from '../files/folders.ts';
import { askGit, type GitOptions, gitBytes, outputOf, tryGit } from '../git.ts';
import { ENCRYPTED, gitCryptFolder } from '../git-crypt.ts';
import { splitList } from '../git-output.ts';

/** A file that becomes a link is printed as deleted, which would show all its lines. */
const LINK = '120000';

/** There are none in a locked repository. */
export function keyFiles({ cwd, env }: GitOptions): string[] {
  const folder = gitCryptFolder(cwd, env.GIT_DIR);
  return folder ? readdirSync(join(folder, 'keys')).map((name) => join(folder, 'keys', name)) : [];
}

/** Null if no key fits. The repository's own drivers are not used, as they would run outside the sandbox. */
async function readDecrypted(blob: string, keys: string[], repository: GitOptions): Promise<Buffer | null> {
  if (/^0+$/.test(blob)) return Buffer.alloc(0);
  const input = await gitBytes(['cat-file', 'blob', blob], repository);
  if (input.toString('latin1', 0, ENCRYPTED.length) !== ENCRYPTED) return input;
  for (const key of keys) {
    const exit = await tryGit(['crypt', 'smudge', `--key-file=${key}`], { ...repository, input, asConfigured: true });
    if (exit.code === 0) return exit.stdout;
  }
  return null;
}

/** Only the lines that differ: those around them, even in a hunk's heading, are secrets that the work did not touch. */
async function changedLines(before: Buffer, after: Buffer, { env }: GitOptions): Promise<string> {
  return withTemporaryFolder('decrypted', async (cwd) => {
    await writeFile(join(cwd, 'before'), before);
    await writeFile(join(cwd, 'after'), after);
    const plain = ['--no-index', '--text', '--no-color', '--no-ext-diff', '--no-textconv'];
    const args = ['diff', ...plain, '--unified=0', '--inter-hunk-context=0', 'before', 'after'];
    const exit = await tryGit(args, { cwd, env, asConfigured: true });
    const patch = (exit.code === 1 ? exit.stdout : outputOf(args, exit)).toString();
    return patch.slice(patch.indexOf('\n@@ ') + 1).replace(/(?<=\n|^)(@@ [^@]+ @@)[^\n]*/g, '$1');
  });
}

/** For a file that was read with `--text`. It stays as it is unless git-crypt encrypts it, and is unlocked. */
export async function withChangeDecrypted(file: FileDiff, repository: GitOptions): Promise<FileDiff> {
  if (!file.patch?.includes(ENCRYPTED) || [file.oldMode, file.newMode].includes(LINK)) return file;
  const header = file.patch.slice(0, file.patch.indexOf('\n@@ ') + 1);
  const [, oldBlob, newBlob] = /^index (\w+)\.\.(\w+)/m.exec(header) ?? [];
  const keys = keyFiles(repository);
  if (!oldBlob || !newBlob || keys.length === 0) return file;
  const before = await readDecrypted(oldBlob, keys, repository);
  const after = await readDecrypted(newBlob, keys, repository);
  return before && after
    ? { ...file, decrypted: true, patch: header + (await changedLines(before, after, repository)) }
    : file;
}

export const linesOf = (text: string): Set<string> => new Set(text.match(/\S(?:.*\S)?/g));

/** The lines of each file that the commit holds encrypted. There are none in a locked repository. */
export async function encryptedLines(repository: GitOptions, commit: string): Promise<Map<string, Set<string>>> {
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

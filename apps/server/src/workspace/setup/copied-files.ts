// Which files of the user's checkout the setting `copy` names.

import { existsSync, lstatSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { hasCode } from '../../error-code.ts';
import { readPlainFile } from '../files/plain-file.ts';
import { git } from '../git.ts';
import { splitList } from '../git-output.ts';
import { WorktreeNotes } from '../notes.ts';
import { stampOf, type WorktreeLocation } from '../worktree.ts';
import { SetupFailure } from './setup-failure.ts';
import { untrackedFiles } from './untracked.ts';
import { EDITABLE_INSTALL, leadsInto, namesOneOf, userCheckouts } from './user-checkout.ts';

interface Source {
  repo: string;
  env: NodeJS.ProcessEnv;
}

export interface CopiedFile {
  /** From the top of the repository. */
  path: string;
  /** Where it can be read, with links resolved. */
  source: string;
}

/** Installed packages hold their authors' test keys, and none of the user's. */
const IN_PACKAGES = /(^|\/)(node_modules|site-packages|vendor)\//;
/** A larger file is data, not settings. */
const MAX_SETTINGS_BYTES = 1 << 20;

/** The programs of a virtual environment or of `node_modules`, which may name their interpreter by its full path. */
const LAUNCHER = /(^|\/)\.?bin\/[^/]+$/;

/** Null for a pattern that points outside the repository. */
export function pathInRepository(repo: string, pattern: string): string | null {
  const path = relative(repo, resolve(repo, pattern));
  return path === '' || /^\.\.(\/|$)/.test(path) ? null : path;
}

const leadsBack = (pattern: string, file: string, how: string): SetupFailure =>
  new SetupFailure(
    `"${pattern}" in the setting "copy" leads back into your checkout: ${file} ${how}. Checks would test the code there, not the run's. Take it out of "copy", and have "setup" make it.`,
  );

/** Git lists a link to a folder, and a nested repository, as one entry. This gives all that is behind one. */
function* entriesAt(repo: string, path: string, above: string[] = []): Generator<string> {
  const found = statSync(join(repo, path), { throwIfNoEntry: false });
  if (!found) return;
  yield path;
  if (!found.isDirectory()) return;
  const real = realpathSync(join(repo, path));
  if (above.includes(real)) return;
  for (const name of readdirSync(real)) if (name !== '.git') yield* entriesAt(repo, join(path, name), [...above, real]);
}

/** The tracked files of a checkout, and the folders that hold them. */
async function trackedPaths(checkout: string, env: NodeJS.ProcessEnv): Promise<string[]> {
  const files = splitList(await git(['ls-files', '-z'], { cwd: checkout, env }));
  const withFolders = files.flatMap((file) =>
    file.split('/').map((_, end, parts) => parts.slice(0, end + 1).join('/')),
  );
  return [checkout, ...[...new Set(withFolders)].map((path) => join(checkout, path))];
}

/**
 * The untracked files that a path, folder or glob names, with links followed. Refuses a folder that leads back to the
 * checkout's own code, as a virtual environment or the links of a workspace do.
 */
export async function filesToCopy({ repo, env }: Source, pattern: string): Promise<string[]> {
  const path = pathInRepository(repo, pattern);
  if (path === null) throw new SetupFailure(`"${pattern}" in the setting "copy" is not a path inside the repository.`);
  const listed = await untrackedFiles({ cwd: repo, env }, path);
  const checkouts = userCheckouts(repo);
  let tracked: Set<string> | undefined;
  const files: string[] = [];
  for (const top of listed) {
    for (const entry of entriesAt(repo, top.replace(/\/$/, ''))) {
      const source = join(repo, entry);
      const isFile = statSync(source).isFile();
      if (isFile) files.push(entry);
      // A file that is named by itself is wanted as it is, even if it is a link to a tracked example.
      if (isFile && entry === path) continue;
      if (lstatSync(source).isSymbolicLink() && leadsInto(checkouts, source)) {
        tracked ??= new Set((await Promise.all(checkouts.map((checkout) => trackedPaths(checkout, env)))).flat());
        const target = realpathSync(source);
        if (tracked.has(target)) throw leadsBack(pattern, entry, `is a link to ${target}`);
      }
      if (isFile && (EDITABLE_INSTALL.test(entry) || LAUNCHER.test(entry)) && namesOneOf(checkouts, source))
        throw leadsBack(pattern, entry, 'names its path');
    }
  }
  return files;
}

export const mayHoldSecrets = (path: string, source: string): boolean => {
  const found = IN_PACKAGES.test(path) ? undefined : statSync(source, { throwIfNoEntry: false });
  return found?.isFile() === true && found.size <= MAX_SETTINGS_BYTES;
};

/** Whether it is too large to be searched for secrets, or is not text. Installed packages do not count. */
export const isPassedOver = (path: string, source: string): boolean =>
  !IN_PACKAGES.test(path) && (!mayHoldSecrets(path, source) || readPlainFile(source)?.includes('\0') === true);

/** Those of the entries that `list` gives which may hold secrets. What cannot be read is not copied either. */
function readable(list: () => CopiedFile[]): CopiedFile[] {
  try {
    return list()
      .filter(({ path, source }) => mayHoldSecrets(path, source))
      .map(({ path, source }) => ({ path, source: realpathSync(source) }));
  } catch (error) {
    if (hasCode(error, 'EACCES', 'ELOOP', 'ENOENT')) return [];
    throw error;
  }
}

/** The files that the patterns name and that may hold secrets. A pattern that cannot be copied is left for setup to refuse. */
export async function readableCopies({ repo, env }: Source, patterns: string[]): Promise<CopiedFile[]> {
  const listed = new Set<string>();
  for (const pattern of existsSync(join(repo, '.git')) ? patterns : []) {
    const path = pathInRepository(repo, pattern);
    for (const top of path === null ? [] : await untrackedFiles({ cwd: repo, env }, path))
      if (!IN_PACKAGES.test(top)) listed.add(top.replace(/\/$/, ''));
  }
  return [...listed].flatMap((top) =>
    readable(() => [...entriesAt(repo, top)].map((path) => ({ path, source: join(repo, path) }))),
  );
}

/** The copies in a worktree that nobody has written to. They keep a secret that the user's checkout has since replaced. */
function untouchedCopies(worktree: string, notesFile: string): CopiedFile[] {
  return new WorktreeNotes(notesFile).copies.flatMap(([path, stamp]) => {
    const source = join(worktree, path);
    return readable(() => (stampOf(source) === stamp ? [{ path, source }] : []));
  });
}

/** A run's copied files that may hold secrets: as they were copied, and as they are now in the user's checkout. */
export async function copiesOfRun(
  location: Pick<WorktreeLocation, 'repo' | 'env' | 'path' | 'notesFile'>,
  patterns: string[],
): Promise<CopiedFile[]> {
  return [...untouchedCopies(location.path, location.notesFile), ...(await readableCopies(location, patterns))];
}

// Brings the files and the index of a person's checkout along when its branch moves. It is the only code that writes
// there. The new index is built beside the real one, under git's own lock, and replaces it only if HEAD has arrived.

import {
  copyFileSync,
  existsSync,
  lstatSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { hasCode } from '../../error-code.ts';
import { pathOnDisk, rawInput } from '../files/raw-paths.ts';
import { type GitOptions, git, gitBytes, tryGit } from '../git.ts';
import { GITLINK, splitList } from '../git-output.ts';
import { readIfPresent } from '../layout.ts';

/** Written to disk before anything changes, so that another process can conclude an update that was cut short. */
export const CheckoutUpdate = z.object({
  path: z.string(),
  gitDir: z.string(),
  from: z.string(),
  to: z.string(),
});
export type CheckoutUpdate = z.infer<typeof CheckoutUpdate>;

interface TouchedFile {
  /** A raw path. */
  name: string;
  /** Its line for `update-index --index-info`, or null if the update deletes it. */
  entry: string | null;
}

const lockOf = ({ gitDir }: CheckoutUpdate): string => join(gitDir, 'index.lock');
const lockText = ({ to }: CheckoutUpdate): string => `Countersign is landing ${to}.\n`;
/** It exists only while files may have been written. */
const draftOf = ({ gitDir }: CheckoutUpdate): string => join(gitDir, 'countersign-index');
const holdsLock = (update: CheckoutUpdate): boolean => readIfPresent(lockOf(update)) === lockText(update);

function withIndex({ path }: CheckoutUpdate, env: NodeJS.ProcessEnv, index: string): GitOptions {
  return { cwd: path, env: { ...env, GIT_INDEX_FILE: index }, config: ['diff.autoRefreshIndex=true'] };
}

async function listed(args: string[], options: GitOptions): Promise<string[]> {
  return splitList((await gitBytes(args, options)).toString('latin1'));
}

/** Takes git's lock on the index, which keeps a person from switching, staging or committing. False if it is taken. */
export function lockIndex(update: CheckoutUpdate): boolean {
  try {
    writeFileSync(lockOf(update), lockText(update), { flag: 'wx' });
    return true;
  } catch (error) {
    if (hasCode(error, 'EEXIST')) return false;
    throw error;
  }
}

/** Writes the new files. Needs the lock. Returns git's words if it would not, or could not. */
export async function writeNewFiles(update: CheckoutUpdate, env: NodeJS.ProcessEnv): Promise<string | null> {
  const [index, draft] = [join(update.gitDir, 'index'), draftOf(update)];
  const trial = `${draft}-trial`;
  const options = withIndex(update, env, trial);
  const merge = ['-m', '-u', update.from, update.to];
  if (existsSync(index)) {
    copyFileSync(index, trial);
    // Git compares the index's age with each file's, to see which may have changed without a trace.
    const { atime, mtimeMs } = statSync(index);
    utimesSync(trial, atime, Math.floor(mtimeMs / 1000));
  }
  await git(['update-index', '-q', '--ignore-submodules', '--unmerged', '--refresh'], options);
  const dryRun = await tryGit(['read-tree', '--dry-run', ...merge], options);
  if (dryRun.code !== 0) return dryRun.stderr;
  if (existsSync(trial)) renameSync(trial, draft);
  const { code, stderr } = await tryGit(['read-tree', ...merge], withIndex(update, env, draft));
  if (code !== 0) return stderr || 'Git was ended.';
  // Git only warns of a file that it could not remove.
  return /unable to unlink/.test(stderr) ? stderr : null;
}

async function touchedFiles({ path, from, to }: CheckoutUpdate, env: NodeJS.ProcessEnv): Promise<TouchedFile[]> {
  const fields = await listed(['diff-tree', '-r', '-z', '--raw', from, to], { cwd: path, env });
  return fields.flatMap((field, place) => {
    if (place % 2 === 1) return [];
    const [, mode, , hash, status] = field.split(' ');
    const name = fields[place + 1] ?? '';
    return { name, entry: status === 'D' || mode === GITLINK ? null : `${mode} ${hash}\t${name}` };
  });
}

/** As a file is left when the disk is full, or git is killed before it has written anything. */
function isEmptyFile(path: Buffer): boolean {
  if (!existsSync(path)) return false;
  const found = lstatSync(path);
  return found.isFile() && found.size === 0;
}

function removeWithEmptyFolders(update: CheckoutUpdate, name: string): void {
  rmSync(pathOnDisk(update.path, name), { force: true });
  try {
    for (let folder = dirname(name); folder !== '.'; folder = dirname(folder))
      rmdirSync(pathOnDisk(update.path, folder));
  } catch {
    // The folder holds something else, and stays.
  }
}

/** Takes back the files that have their new content. One that a person has edited since is theirs, and stays. */
async function putFilesBack(update: CheckoutUpdate, env: NodeJS.ProcessEnv): Promise<void> {
  const touched = await touchedFiles(update, env);
  const incoming = touched.filter(({ entry }) => entry !== null);
  const trial = withIndex(update, env, `${draftOf(update)}-trial`);
  const input = rawInput(incoming.flatMap(({ entry }) => entry ?? []));
  await git(['read-tree', '--empty'], trial);
  await git(['update-index', '-z', '--index-info'], { ...trial, input });
  const different = new Set(await listed(['diff', '-z', '--name-only', '--no-renames', '--no-relative'], trial));
  for (const { name } of incoming) {
    if (!different.has(name) || isEmptyFile(pathOnDisk(update.path, name))) removeWithEmptyFolders(update, name);
  }

  const checkout = { cwd: update.path, env };
  const missing = new Set(await listed(['ls-files', '-z', '--deleted'], checkout));
  const names = touched.map(({ name }) => name).filter((name) => missing.has(name));
  await git(['checkout-index', '-z', '--stdin'], { ...checkout, input: rawInput(names) });
}

/**
 * Makes the checkout agree with its HEAD, wherever that is now, and gives up the lock. So it completes an update whose
 * branch has moved, and takes back any other. Safe to repeat.
 */
export async function concludeUpdate(update: CheckoutUpdate, env: NodeJS.ProcessEnv): Promise<void> {
  const checkout = { cwd: update.path, env };
  const draft = draftOf(update);
  const removeDrafts = (): void => {
    for (const suffix of ['.lock', '-trial', '-trial.lock']) rmSync(`${draft}${suffix}`, { force: true });
  };
  try {
    removeDrafts();
    if (!existsSync(draft)) return;
    const head = await tryGit(['rev-parse', '--quiet', '--verify', 'HEAD'], checkout);
    if (head.stdout.toString().trim() !== update.to) await putFilesBack(update, env);
    else if (holdsLock(update)) renameSync(draft, join(update.gitDir, 'index'));
    // A person removed the lock after a crash, and may have staged something since.
    else await git(['read-tree', '-m', '-i', update.from, update.to], checkout);
  } finally {
    removeDrafts();
    rmSync(draft, { force: true });
    if (holdsLock(update)) rmSync(lockOf(update));
  }
}

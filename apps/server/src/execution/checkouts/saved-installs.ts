// Copies of installs that nothing has touched. Files are always copied: a write to a hard link would reach every copy.
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readlinkSync, renameSync, statSync, utimesSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { z } from 'zod';
import { removeTree } from '../../workspace/files/folders.ts';
import { type Inventory, isLinkStamp } from '../../workspace/files/inventory.ts';
import { readJson, writeAtomically } from '../../workspace/files/json-file.ts';
import { decodePath } from '../../workspace/files/raw-paths.ts';
import { staysInside } from '../../workspace/setup/private-files.ts';
import type { Worktree } from '../../workspace/worktree.ts';
import type { RepositoryCaches } from '../sandbox/caches.ts';

const MAX_SAVED = 4;
const DRAFT = '.draft';
/** What node-gyp leaves from a build. It names the folder of the build, but nothing reads it afterwards. */
const BUILD_RECORD = /node_modules\/.*\/(build\/(.*\/)?(Makefile|[^/]+\.(gypi|mk|Makefile|d|o|a))|[^/]+\.target\.mk)$/;

/** The entries that are in no other entry. */
const topEntries = (files: Inventory): string[] =>
  [...files.keys()].filter((path) => !files.has(dirname(path))).map(decodePath);

const entriesIn = (saved: string): string[] | undefined =>
  z.array(z.string()).safeParse(readJson(join(saved, 'entries.json'))).data;

async function runTool(worktree: Worktree, command: string[], signal: AbortSignal): Promise<string> {
  const { env } = worktree.location;
  const [tool = '', ...args] = command;
  const options = {
    cwd: worktree.path,
    env: { ...env, PATH: `/usr/bin:/bin:${env.PATH}` },
    signal,
    maxBuffer: 1 << 28,
  };
  return (await promisify(execFile)(tool, args, options)).stdout;
}

/** `cp` is several times as fast as Node's own copying, and clones files where the file system can. */
async function copyEntry(worktree: Worktree, from: string, to: string, signal: AbortSignal): Promise<void> {
  mkdirSync(dirname(to), { recursive: true });
  await runTool(worktree, ['cp', '-a', from, to], signal);
}

/** Whether an install's files or links hold the path of the worktree, so that a copy would lead back there. */
export async function namesItsFolder(worktree: Worktree, files: Inventory, signal: AbortSignal): Promise<boolean> {
  const { path } = worktree;
  const links = [...files].filter(([, stamp]) => isLinkStamp(stamp)).map(([link]) => join(path, decodePath(link)));
  if (links.some((link) => readlinkSync(link).includes(path))) return true;
  const entries = topEntries(files).filter((entry) => !links.includes(join(path, entry)));
  if (entries.length === 0) return false;
  const found = await runTool(worktree, ['grep', '-rlF', '-e', path, '--', ...entries], signal).catch((error) => {
    // Exit code 1 means that no file holds it.
    if (error.code === 1) return '';
    throw error;
  });
  return found.split('\n').some((file) => file !== '' && !BUILD_RECORD.test(file));
}

/** A folder of saved installs, each under its key. Only the most recently used are kept. */
export class SavedInstalls {
  constructor(private readonly folder: string) {}

  has(key: string): boolean {
    return existsSync(join(this.folder, key));
  }

  /** Whether it works only with the caches in which it ran. Yarn's Plug'n'Play loads its packages from there. */
  needsItsCaches(key: string, caches: RepositoryCaches): boolean {
    const saved = join(this.folder, key);
    const isPlugAndPlay = entriesIn(saved)?.some((entry) => basename(entry).startsWith('.pnp.'));
    return isPlugAndPlay || caches.hasOwnDownloads(join(saved, 'caches'));
  }

  /** `caches` is the layer of the caches in which it ran, if it ran in one. */
  async save(key: string, worktree: Worktree, files: Inventory, signal: AbortSignal, caches?: string): Promise<void> {
    const draft = join(this.folder, `${randomUUID()}${DRAFT}`);
    const entries = topEntries(files);
    mkdirSync(draft, { recursive: true, mode: 0o700 });
    try {
      for (const entry of entries)
        await copyEntry(worktree, join(worktree.path, entry), join(draft, 'files', entry), signal);
      if (caches && existsSync(caches)) await copyEntry(worktree, caches, join(draft, 'caches'), signal);
      writeAtomically(join(draft, 'entries.json'), entries);
      if (!this.has(key)) renameSync(draft, join(this.folder, key));
    } finally {
      await removeTree(draft);
    }
    const complete = this.all().filter(({ path }) => !path.endsWith(DRAFT));
    for (const { path } of complete.slice(MAX_SAVED)) await this.remove(path);
  }

  /**
   * Puts the install in the worktree, in place of any that is there, and its layer of the caches at `caches`. False if
   * there is none with this key.
   */
  async copyInto(key: string, worktree: Worktree, signal: AbortSignal, caches?: string): Promise<boolean> {
    const saved = join(this.folder, key);
    const entries = entriesIn(saved);
    if (!entries?.every((entry) => staysInside(worktree, join(worktree.path, entry)))) return false;
    const clear = async (): Promise<void> => {
      for (const entry of entries) await removeTree(join(worktree.path, entry));
      if (caches) await removeTree(caches);
    };
    try {
      utimesSync(saved, new Date(), new Date());
      await clear();
      for (const entry of entries)
        await copyEntry(worktree, join(saved, 'files', entry), join(worktree.path, entry), signal);
      if (caches && existsSync(join(saved, 'caches'))) await copyEntry(worktree, join(saved, 'caches'), caches, signal);
    } catch (error) {
      if (this.has(key)) throw error;
    }
    if (this.has(key)) return true;
    // It was removed meanwhile, so the copy may lack files.
    await clear();
    return false;
  }

  /** Those whose last use, in milliseconds since 1970, is due. A draft that a dead runner left counts as one. */
  due(isDue: (usedAt: number) => boolean): string[] {
    return this.all().flatMap(({ path, usedAt }) => (isDue(usedAt) ? path : []));
  }

  /** Renamed first, so that half an install is never taken for a whole one. */
  async remove(path: string): Promise<void> {
    const draft = join(this.folder, `${randomUUID()}${DRAFT}`);
    if (existsSync(path)) renameSync(path, draft);
    await removeTree(draft);
  }

  private all(): { path: string; usedAt: number }[] {
    return (existsSync(this.folder) ? readdirSync(this.folder) : [])
      .map((name) => join(this.folder, name))
      .map((path) => ({ path, usedAt: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now() }))
      .sort((a, b) => b.usedAt - a.usedAt);
  }
}

// Lists what is in a folder, so that any later change can be found and undone without trusting git or the files.

import { lstatSync, readdirSync, rmSync, type Stats, writeFileSync } from 'node:fs';
import { setImmediate as letOthersRun, setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from '../../error-code.ts';
import { removeTree, unlock } from './folders.ts';
import { pathOnDisk } from './raw-paths.ts';

/**
 * From each path in a folder to a stamp that changes whenever the entry does. A file's stamp holds its ctime, which no
 * program can set. The paths are raw.
 */
export type Inventory = Map<string, string>;

export interface InventoryChanges {
  /** The entries that are new or changed. Those inside such a folder are not listed. */
  differing: string[];
  /** Every path of the inventory that is changed or gone. */
  lost: string[];
}

/** Longer than a tick of any file system's clock. */
const MAX_TICK_MS = 2500;
/** Node's synchronous calls are several times as fast, so a walk makes this many at a time. */
const ENTRIES_AT_A_TIME = 500;
const BEYOND_ASCII = /[\x80-\xff]/;

export const isFolderStamp = (stamp: string): boolean => stamp.startsWith('folder');
export const isLinkStamp = (stamp: string): boolean => stamp.startsWith('link');

function stampOf(stats: Stats): string {
  if (stats.isDirectory()) return `folder ${stats.mode}`;
  return [stats.isSymbolicLink() ? 'link' : 'file', stats.ino, stats.size, stats.ctimeMs].join(' ');
}

/** A folder below the top may be gone by now, if a process is at work there. */
function namesIn(folder: string | Buffer, isTop: boolean): string[] {
  try {
    return readdirSync(folder, { encoding: 'latin1' });
  } catch (error) {
    if (!isTop && hasCode(error, 'ENOENT', 'ENOTDIR')) return [];
    throw error;
  }
}

/** Follows no link, and leaves out the top `.git`. `visit` says whether to look inside a folder. */
export async function walk(root: string, visit: (path: string, stats: Stats) => boolean): Promise<void> {
  // Text is cheaper than bytes, and the same as them in nearly every name.
  const at = (path: string): string | Buffer => (BEYOND_ASCII.test(path) ? pathOnDisk(root, path) : `${root}/${path}`);
  unlock(root);
  const folders = [''];
  let entries = 0;
  for (const folder of folders) {
    for (const name of namesIn(at(folder), folder === '')) {
      if (++entries % ENTRIES_AT_A_TIME === 0) await letOthersRun();
      const path = `${folder}${name}`;
      const stats = path === '.git' ? undefined : lstatSync(at(path), { throwIfNoEntry: false });
      if (stats && visit(path, stats) && stats.isDirectory()) folders.push(`${path}/`);
    }
  }
}

/** A file that is written again within one tick of the file system's clock would keep its stamp. */
async function waitUntilClockPasses(root: string, ctimeMs: number): Promise<void> {
  const probe = `${root}.clock`;
  for (let waited = 0; waited < MAX_TICK_MS; waited++) {
    writeFileSync(probe, '');
    const now = lstatSync(probe).ctimeMs;
    rmSync(probe);
    if (now > ctimeMs) return;
    await sleep(1);
  }
}

/** With `only`, other paths are neither listed nor looked into. */
export async function takeInventory(root: string, only?: Inventory): Promise<Inventory> {
  const inventory: Inventory = new Map();
  let newest = 0;
  await walk(root, (path, stats) => {
    if (only && !only.has(path)) return false;
    inventory.set(path, stampOf(stats));
    if (!stats.isDirectory() && stats.ctimeMs > newest) newest = stats.ctimeMs;
    // A folder that its owner may not read counts as empty.
    return (stats.mode & 0o500) === 0o500;
  });
  if (newest > 0) await waitUntilClockPasses(root, newest);
  return inventory;
}

/** When anything in the folder last changed, in milliseconds since 1970. */
export async function lastChangeIn(root: string): Promise<number> {
  let newest = lstatSync(root).ctimeMs;
  await walk(root, (_, stats) => {
    newest = Math.max(newest, stats.ctimeMs);
    return (stats.mode & 0o500) === 0o500;
  });
  return newest;
}

/** The entries of `inventory` that are new or changed since `earlier`. */
export function changedSince(earlier: Inventory, inventory: Inventory): Inventory {
  const changed: Inventory = new Map();
  for (const [path, stamp] of inventory) if (earlier.get(path) !== stamp) changed.set(path, stamp);
  return changed;
}

/** `more` adds to the inventory, and wins where both have a path. */
export async function compareWith(root: string, inventory: Inventory, more?: Inventory): Promise<InventoryChanges> {
  const differing: string[] = [];
  const intact: string[] = [];
  await walk(root, (path, stats) => {
    const isIntact = (more?.get(path) ?? inventory.get(path)) === stampOf(stats);
    (isIntact ? intact : differing).push(path);
    return isIntact && (stats.mode & 0o500) === 0o500;
  });
  const wanted = [...inventory.keys(), ...[...(more?.keys() ?? [])].filter((path) => !inventory.has(path))];
  if (intact.length === wanted.length) return { differing, lost: [] };
  const kept = new Set(intact);
  return { differing, lost: wanted.filter((path) => !kept.has(path)) };
}

/** No folder above these paths may be a link, which holds for those that `compareWith` finds `differing`. */
export async function removeEntries(root: string, paths: string[]): Promise<void> {
  for (const path of paths) await removeTree(pathOnDisk(root, path));
}

/** Removes all that is not exactly as the inventory has it. Returns the inventory's paths that are then missing. */
export async function keepOnly(root: string, inventory: Inventory, more?: Inventory): Promise<string[]> {
  const { differing, lost } = await compareWith(root, inventory, more);
  await removeEntries(root, differing);
  return lost;
}

import {
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import { forgetUnfinishedOperations } from './commits/restore.ts';
import { removeTree } from './files/folders.ts';
import {
  changedSince,
  compareWith,
  type Inventory,
  type InventoryChanges,
  keepOnly,
  removeEntries,
  takeInventory,
} from './files/inventory.ts';
import { gitDirOf, readIfPresent } from './layout.ts';
import { fetchSubmodules } from './submodules/fetch.ts';
import { Worktree, type WorktreeLocation } from './worktree.ts';
import { registerDetached, repairDotGitFile } from './worktree-lifecycle.ts';

const StoredInventory = z.array(z.tuple([z.string(), z.string()])).transform((entries): Inventory => new Map(entries));

/** What a checkout holds beside the commit's own files. */
const UntrackedFiles = z.object({ files: StoredInventory, outside: StoredInventory });
export type UntrackedFiles = z.infer<typeof UntrackedFiles>;

const Contents = z.object({
  commit: z.string().nullable(),
  /** With the files of submodules. */
  tracked: StoredInventory,
  /** The packages that an install made. They stay from one commit to the next for as long as its key does. */
  install: UntrackedFiles.extend({ key: z.string() }).nullable(),
  /** All that `copy` and `setup` made for this commit, the install included. */
  setup: UntrackedFiles.extend({ key: z.string() }).nullable(),
  /** Where overlays do not work: the base's caches as they were when they were copied, and the copies in the layer. */
  cacheCopy: z.object({ originals: StoredInventory, copies: StoredInventory }).optional(),
});
type Contents = z.infer<typeof Contents>;

const SUBMODULE_MARK = '/.git';
/** Holds what confined processes write outside the checkout's files: their /tmp, and their layer of the caches. */
const OUTSIDE = 'outside';
const CACHES = 'caches';

interface CheckoutPaths {
  path: string;
  tmp: string;
  cacheLayer: { folder: string; work: string };
  notesFile: string;
}

/** The parts of a clean checkout's folder. The files are in a folder with a unique name, as some tools go by that. */
export const checkoutPaths = (folder: string): CheckoutPaths => ({
  path: join(folder, basename(folder)),
  tmp: join(folder, OUTSIDE, 'tmp'),
  cacheLayer: { folder: join(folder, OUTSIDE, CACHES), work: join(folder, 'overlay-work') },
  notesFile: join(folder, 'notes.json'),
});

/** Adds from `all` the folders that hold the entries. The commit may have a file in a folder that an install made. */
function withFolders(entries: Inventory, all: Inventory): Inventory {
  for (const path of entries.keys()) {
    const stamp = all.get(dirname(path));
    if (stamp) entries.set(dirname(path), stamp);
  }
  return entries;
}

const inCacheLayer = (outside: Inventory): Inventory =>
  new Map([...outside].filter(([path]) => path.split('/', 1)[0] === CACHES));

const stampsOf = (inventory: Inventory, name: string): string =>
  JSON.stringify([...inventory].filter(([path]) => basename(path) === name).sort());

/** Whether both have the same bytes and time. Copying keeps a time only to the millisecond. */
function isCopyOf(original: string, file: string): boolean {
  const found = lstatSync(file, { throwIfNoEntry: false });
  if (!found?.isFile() || Math.abs(found.mtimeMs - lstatSync(original).mtimeMs) > 1) return false;
  return readFileSync(file).equals(readFileSync(original));
}

/**
 * Git tells from the index's own time which of its entries it cannot trust. Unlike `cpSync` this makes no folders, which
 * would bring back a piece of a repository that has been moved.
 */
function copyIndex(from: string, to: string): void {
  const { atime, mtime } = lstatSync(from);
  copyFileSync(from, to);
  utimesSync(to, atime, mtime);
}

/**
 * A worktree on no branch, in which no writer works. It knows every file that belongs in it, so it can undo whatever a
 * check or a reader did there, including what git would not report.
 */
export class CleanCheckout {
  /** True while the files may not match the inventories. A checkout that is left so cannot be used again. */
  private isSwitching = false;
  /** Saves `close` a second listing. Whoever borrows the checkout next looks for changes in any case. */
  private isRestored = false;

  /** `location` must have the `checkoutPaths` of `folder`. Git needs some commit to register a new worktree at. */
  static async open(folder: string, location: WorktreeLocation, anyCommit: string): Promise<CleanCheckout> {
    const gitDir = existsSync(location.path) && gitDirOf(location.commonDir, location.path);
    const stored = gitDir && readIfPresent(join(folder, 'contents.json'));
    // Removed while the checkout is in use, so that only one that was closed is ever trusted.
    rmSync(join(folder, 'contents.json'), { force: true });
    if (gitDir && stored)
      return new CleanCheckout(folder, new Worktree(location, gitDir), Contents.parse(JSON.parse(stored)));

    await removeTree(location.path);
    mkdirSync(checkoutPaths(folder).tmp, { recursive: true });
    const contents = { commit: null, tracked: new Map(), install: null, setup: null };
    return new CleanCheckout(folder, await registerDetached(location, anyCommit), contents);
  }

  private constructor(
    readonly folder: string,
    readonly worktree: Worktree,
    private readonly contents: Contents,
  ) {}

  private get outside(): string {
    return join(this.folder, OUTSIDE);
  }

  private get submodules(): string[] {
    const marks = [...this.contents.tracked.keys()].filter((path) => path.endsWith(SUBMODULE_MARK));
    return marks.map((path) => path.slice(0, -SUBMODULE_MARK.length));
  }

  private get installAlone(): UntrackedFiles {
    const { files = new Map(), outside = new Map() } = this.contents.install ?? {};
    return { files, outside };
  }

  private get asSetUp(): UntrackedFiles {
    return this.contents.setup ?? this.installAlone;
  }

  get hasInstall(): boolean {
    return this.contents.install !== null;
  }

  get hasAttributes(): boolean {
    return [...this.contents.tracked.keys()].some((path) => basename(path) === '.gitattributes');
  }

  isTracked(path: string): boolean {
    return this.contents.tracked.has(path);
  }

  /** Leaves the files of `commit` and nothing else, but for an untouched install that has one of `installKeys`. */
  async switchTo(commit: string, installKeys: string[], signal: AbortSignal): Promise<void> {
    const { contents } = this;
    const { path } = this.worktree;
    const before = contents.tracked;
    this.isSwitching = true;
    contents.setup = null;
    const lostOutside = await this.keepOnlyOutside(this.installAlone.outside);
    if (lostOutside.length > 0 || !installKeys.includes(contents.install?.key ?? '')) await this.forgetInstall();
    await keepOnly(path, before, contents.install?.files);
    await removeEntries(path, await this.intactSubmodules());
    await this.checkOut(commit, signal);

    let found = await takeInventory(path);
    const isDamaged = contents.install !== null && changedSince(found, contents.install.files).size > 0;
    // Git does not write a file again just because the attributes that convert it have changed.
    const hasNewAttributes =
      contents.commit !== null &&
      stampsOf(this.withoutInstall(found), '.gitattributes') !== stampsOf(before, '.gitattributes');
    if (isDamaged || hasNewAttributes) {
      await this.forgetInstall();
      await keepOnly(path, new Map());
      await this.checkOut(commit, signal);
      found = await takeInventory(path);
    }
    if (found.has('.gitmodules')) {
      // The submodules may now come from elsewhere.
      if (found.get('.gitmodules') !== before.get('.gitmodules'))
        await removeTree(join(this.worktree.gitDir, 'modules'));
      await fetchSubmodules(this.worktree, signal);
      found = await takeInventory(path);
    }
    contents.commit = commit;
    contents.tracked = contents.install ? withFolders(this.withoutInstall(found), found) : found;
    this.isSwitching = false;
  }

  /**
   * Undoes changes to the commit's own files and to HEAD, and says whether there were any. Untracked files stay. `found`
   * is a comparison that was just made, of those files at least.
   */
  async putBackTracked(found?: InventoryChanges): Promise<boolean> {
    const { commit, tracked } = this.contents;
    const { path } = this.worktree;
    if (commit === null) return false;
    this.putBackGitFiles();
    const { differing, lost: allLost } = found ?? (await compareWith(path, tracked));
    const lost = allLost.filter((entry) => tracked.has(entry));
    if (lost.length === 0 && (await this.isDetachedAt(commit))) return false;

    this.isSwitching = true;
    await removeEntries(
      path,
      differing.filter((entry) => tracked.has(entry)),
    );
    const needsSubmodules = lost.some((entry) => this.isInSubmodule(entry));
    // Git checks out anew a submodule that has lost its `.git` file, and leaves the untracked files in it.
    const marks = needsSubmodules ? (await this.intactSubmodules()).map((folder) => `${folder}${SUBMODULE_MARK}`) : [];
    await removeEntries(path, marks);
    await this.checkOut(commit);
    if (needsSubmodules) await fetchSubmodules(this.worktree);
    this.contents.tracked = await takeInventory(path, tracked);
    this.isSwitching = false;
    return true;
  }

  /** Undoes what a reader did, and says whether HEAD had moved or a tracked file differed from the commit. */
  async undoReading(): Promise<boolean> {
    const found = await this.compareWith(this.asSetUp);
    const isChanged = await this.differsFromCommit(found);
    await this.restore(found);
    return isChanged;
  }

  /** All that is here now. */
  files(): Promise<Inventory> {
    return takeInventory(this.worktree.path);
  }

  /** The same, for a checkout in which nothing has run since it was set up. */
  async filesAfterSetup(): Promise<Inventory> {
    const { tracked, setup } = this.contents;
    return setup ? new Map([...tracked, ...setup.files]) : this.files();
  }

  /** What is here now beside the commit's own files, which must be in place. */
  async untracked(): Promise<UntrackedFiles> {
    return {
      files: changedSince(this.contents.tracked, await this.files()),
      outside: await takeInventory(this.outside),
    };
  }

  /** Undoes all that has happened since `untracked` was taken. False if one of those files has been changed. */
  async returnTo(untracked: UntrackedFiles, compared?: InventoryChanges): Promise<boolean> {
    const found = compared ?? (await this.compareWith(untracked));
    const { differing, lost } = (await this.putBackTracked(found)) ? await this.compareWith(untracked) : found;
    await removeEntries(this.worktree.path, differing);
    const lostOutside = await this.keepOnlyOutside(untracked.outside);
    return lost.length === 0 && lostOutside.length === 0;
  }

  /** If it ran in the layer of the caches, all that is there is a part of it. What it left in /tmp is not. */
  recordInstall(key: string, { files, outside }: UntrackedFiles, { isLayered }: { isLayered: boolean }): void {
    this.contents.install = { key, files, outside: isLayered ? inCacheLayer(outside) : new Map() };
  }

  /**
   * Makes the layer of the caches hold just what is in the folder `from`, or nothing. Copies that are still right stay,
   * and `copyMissing` adds the rest. A layer that is a part of the install or the setup is left as that made it.
   */
  async copyCaches(from: string | null, copyMissing: (from: string) => Promise<void>): Promise<void> {
    const { cacheCopy: earlier } = this.contents;
    if ((from === null && !earlier) || inCacheLayer(this.asSetUp.outside).size > 0) return;
    const originals: Inventory = from === null ? new Map() : await takeInventory(from);
    const isRight = (path: string, stamp: string, name = path.slice(CACHES.length + 1)): boolean =>
      earlier?.copies.get(path) === stamp &&
      (path === CACHES || (originals.has(name) && originals.get(name) === earlier.originals.get(name)));
    const found = inCacheLayer(await takeInventory(this.outside));
    const wrong = [...found].flatMap(([path, stamp]) => (isRight(path, stamp) ? [] : path));
    if (from !== null && wrong.length === 0 && found.size > originals.size) return;

    this.contents.cacheCopy = undefined;
    await removeEntries(this.outside, wrong);
    if (from === null) return;
    await copyMissing(from);
    this.contents.cacheCopy = { originals, copies: inCacheLayer(await takeInventory(this.outside)) };
  }

  /** Marks what is here now as the result of the setup that `key` names. */
  async recordSetup(key: string): Promise<void> {
    await this.putBackTracked();
    this.contents.setup = { key, ...(await this.untracked()) };
  }

  /** The same for a setup that made nothing but the install, so the files need not be listed again. */
  recordInstallAsSetup(key: string): void {
    this.contents.setup = { key, ...this.installAlone };
  }

  /** Returns to the result of that setup, if it was the last one here and none of its files has been changed. */
  async returnToSetup(key: string): Promise<boolean> {
    const { setup } = this.contents;
    return setup?.key === key && this.returnTo(setup);
  }

  /** Removes what the borrower left, and saves the inventories. False if the checkout cannot be used again. */
  async close(): Promise<boolean> {
    const { contents } = this;
    if (this.isSwitching) return false;
    if (!this.isRestored) await this.restore();
    const text = JSON.stringify(contents, (_, value: unknown) => (value instanceof Map ? [...value] : value));
    writeFileSync(join(this.folder, 'contents.json'), text, { mode: 0o600 });
    return true;
  }

  private async forgetInstall(): Promise<void> {
    const hadCaches = this.installAlone.outside.size > 0;
    this.contents.install = null;
    if (hadCaches) await this.keepOnlyOutside(new Map());
  }

  /**
   * Untouched copies of the base's caches stay too. So does the folder for /tmp, since git's filters are given it once
   * for a whole job.
   */
  private async keepOnlyOutside(inventory: Inventory): Promise<string[]> {
    const lost = await keepOnly(this.outside, this.contents.cacheCopy?.copies ?? new Map(), inventory).finally(() =>
      mkdirSync(checkoutPaths(this.folder).tmp, { recursive: true }),
    );
    return lost.filter((path) => inventory.has(path));
  }

  private async restore(compared?: InventoryChanges): Promise<void> {
    if (!(await this.returnTo(this.asSetUp, compared))) this.contents.setup = null;
    this.isRestored = true;
  }

  private compareWith({ files }: UntrackedFiles): Promise<InventoryChanges> {
    return compareWith(this.worktree.path, this.contents.tracked, files);
  }

  private async differsFromCommit(found: InventoryChanges): Promise<boolean> {
    const { commit, tracked } = this.contents;
    if (commit === null || !(await this.isDetachedAt(commit))) return true;
    const lost = found.lost.filter((path) => tracked.has(path));
    if (lost.length === 0) return false;
    if (lost.some((path) => this.isInSubmodule(path))) return true;
    // A file may only have been touched, or changed and changed back.
    this.putBackGitFiles();
    const suspects = new Set(lost);
    return (await this.worktree.status()).some(({ bytes }) => suspects.has(bytes.toString('latin1')));
  }

  private withoutInstall(found: Inventory): Inventory {
    const { install } = this.contents;
    return install ? changedSince(install.files, found) : found;
  }

  private isInSubmodule(path: string): boolean {
    return this.submodules.some((folder) => path.startsWith(`${folder}/`));
  }

  /** Those whose folder is still a real one, and can so be removed without following a link. */
  private async intactSubmodules(): Promise<string[]> {
    if (this.submodules.length === 0) return [];
    const found = await takeInventory(this.worktree.path, this.contents.tracked);
    return this.submodules.filter((folder) => found.has(folder));
  }

  private async isDetachedAt(commit: string): Promise<boolean> {
    const { worktree } = this;
    if (worktree.isMerging) return false;
    if (readIfPresent(join(worktree.gitDir, 'HEAD')) === `${commit}\n`) return true;
    // With a reftable, that file says nothing.
    const { code, stdout } = await worktree.tryGit(['rev-parse', 'HEAD', '--symbolic-full-name', 'HEAD']);
    return code === 0 && stdout.toString() === `${commit}\nHEAD\n`;
  }

  /** Outside the sandbox, a check can stage files, mark or leave out some, or leave a rebase unfinished. */
  private putBackGitFiles(): void {
    const { worktree } = this;
    repairDotGitFile(worktree);
    worktree.clearLocks();
    forgetUnfinishedOperations(worktree);
    worktree.forgetSparsePatterns();
    const [index, saved] = [join(worktree.gitDir, 'index'), join(this.folder, 'index')];
    if (this.contents.commit !== null && isCopyOf(saved, index)) return;
    rmSync(index, { force: true });
    if (this.contents.commit !== null) copyIndex(saved, index);
  }

  private async checkOut(commit: string, signal?: AbortSignal): Promise<void> {
    const { worktree } = this;
    this.putBackGitFiles();
    await worktree.git(['checkout', '--quiet', '--force', '--detach', commit, '--'], { signal });
    copyIndex(join(worktree.gitDir, 'index'), join(this.folder, 'index'));
  }
}

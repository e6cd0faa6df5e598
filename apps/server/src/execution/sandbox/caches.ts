// The caches that confined processes get in place of the user's own, whose code would later run unconfined.
import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import type { Home } from '../../home.ts';
import { removeTree, unlock } from '../../workspace/files/folders.ts';
import { readJson, writeAtomically } from '../../workspace/files/json-file.ts';
import { linkedWorktrees } from '../../workspace/layout.ts';
import { findExecutable } from '../executables.ts';
import type { FileView } from './file-view.ts';
import { overlaysWork } from './overlays.ts';
import { entriesOf, entryAt, isWithin, pathsIn, realPath, userFolders, words } from './paths.ts';

/** Each has caches of its own, so that a writer can leave nothing for what judges its work. */
export type CacheUser = 'writers' | 'checks' | 'drivers';

/** Takes what the processes of one clean checkout write to the caches, so that no other commit is judged by it. */
export interface CacheLayer {
  folder: string;
  /** For the kernel's use. */
  work: string;
}

export const CACHE_VARIABLE = /^(npm_config_cache|GO(MOD)?CACHE|\w+_CACHE_(DIR|FOLDER)|DENO_DIR)$/i;

/** Folders of `~/.cache` in which each entry is a large download that never changes, such as a browser. */
const DOWNLOADS = words(`ms-playwright ms-playwright-go Cypress puppeteer/chrome puppeteer/chrome-headless-shell
  puppeteer/firefox selenium/chrome selenium/chromedriver selenium/firefox selenium/geckodriver electron node-gyp
  node/corepack/v1/npm node/corepack/v1/pnpm node/corepack/v1/yarn prisma/master mongodb-binaries huggingface/hub
  torch/hub/checkpoints bazelisk/downloads/sha256`);
/** Playwright keeps its bookkeeping, and the profiles of its own browsers, among its downloads. */
const NOT_A_DOWNLOAD = /^(\.|__|mcp-|daemon$)|profile/;

const CacheLabel = z.object({ id: z.string(), commonDir: z.string() });
const REMOVED = '.removed';

const hashOf = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 24);

const isEmpty = (folder: string): boolean => entriesOf(folder).length === 0;

function usableFolder(...path: string[]): string {
  const folder = join(...path);
  mkdirSync(folder, { recursive: true });
  unlock(folder);
  return folder;
}

const pnpmHome = (env: NodeJS.ProcessEnv): string => pathsIn(env.PNPM_HOME)[0] ?? join(userFolders(env).data, 'pnpm');

/** From a name for each cache to where its tool looks for it. */
function cachePlaces(env: NodeJS.ProcessEnv): [name: string, place: string][] {
  const { home, cache } = userFolders(env);
  const folder = (value: string | undefined, usual: string): string => pathsIn(value)[0] ?? join(home, usual);
  const cargo = folder(env.CARGO_HOME, '.cargo');
  const always = {
    cache,
    npm: join(home, '.npm'),
    gradle: folder(env.GRADLE_USER_HOME, '.gradle'),
    maven: join(home, '.m2/repository'),
    go: join(folder(env.GOPATH, 'go'), 'pkg'),
  };
  const ofTools: [name: string, tool: string, place: string][] = [
    ['cargo-registry', 'cargo', join(cargo, 'registry')],
    ['cargo-git', 'cargo', join(cargo, 'git')],
    ['pnpm', 'pnpm', join(pnpmHome(env), 'store')],
    ['pnpm-tools', 'pnpm', join(pnpmHome(env), '.tools')],
    ['yarn', 'yarn', join(home, '.yarn/berry')],
    ['bun', 'bun', join(folder(env.BUN_INSTALL, '.bun'), 'install/cache')],
    ['maven-wrapper', 'java', join(home, '.m2/wrapper')],
    ['nuget', 'dotnet', join(home, '.nuget/packages')],
    ['bundler', 'bundle', join(home, '.bundle/cache')],
  ];
  // A tool that has never run on this machine has no folder yet, and could not make one in the sandbox.
  const installed = ofTools.filter(([, tool, place]) => existsSync(dirname(place)) || findExecutable(tool, env.PATH));
  return [...Object.entries(always), ...installed.map(([name, , place]): [string, string] => [name, place])];
}

const downloadsIn = (cache: string): string[] =>
  DOWNLOADS.filter((folder) => entryAt(join(cache, folder))).flatMap((folder) =>
    entriesOf(join(cache, folder)).flatMap(({ name }) => (NOT_A_DOWNLOAD.test(name) ? [] : join(folder, name))),
  );

/** Links a download into a cache that has none of that name. The cache's own links are never followed. */
function linkDownload(cache: string, download: string, target: string): void {
  let folder = cache;
  for (const name of dirname(download).split('/')) {
    folder = join(folder, name);
    if (!entryAt(folder)) mkdirSync(folder, { recursive: true });
    if (!entryAt(folder)?.isDirectory()) return;
    unlock(folder);
  }
  if (!entryAt(join(cache, download))) symlinkSync(target, join(cache, download));
}

/** pnpm fetches the version of itself that a project names into `.tools`, and may itself be installed there. */
function lendPnpmVersions(view: FileView, caches: string, env: NodeJS.ProcessEnv): void {
  const tools = realPath(join(pnpmHome(env), '.tools'));
  const versions = entriesOf(tools).flatMap((tool) =>
    entriesOf(join(tools, tool.name)).map(({ name }) => join(tool.name, name)),
  );
  const target = join(userFolders(env).home, '.pnpm-tools-of-user');
  if (versions.length > 0) view.mount(tools, target);
  for (const version of versions) linkDownload(join(caches, 'pnpm-tools'), version, join(target, version));
}

/** The user's downloads are links to read-only mounts, so that a tool can add other versions beside them. */
function lendDownloads(view: FileView, caches: string, env: NodeJS.ProcessEnv): void {
  const { home, cache } = userFolders(env);
  for (const download of downloadsIn(cache)) {
    const target = join(home, '.cache-of-user', download);
    const source = realPath(join(cache, download));
    if (!existsSync(source)) continue;
    view.mount(source, target);
    linkDownload(join(caches, 'cache'), download, target);
  }
}

/** `caches` holds a folder for each cache. */
export function mountCaches(view: FileView, caches: string, env: NodeJS.ProcessEnv): void {
  for (const [name, place] of cachePlaces(env)) view.mount(usableFolder(caches, name), place, { writable: true });
  lendDownloads(view, caches, env);
  lendPnpmVersions(view, caches, env);
}

/** The caches of one repository, which its linked worktrees share. */
export class RepositoryCaches {
  /** Marks them as used. */
  static open(home: Home, commonDir: string, bubblewrap: string): RepositoryCaches {
    const folder = join(home.caches, hashOf(commonDir));
    const labelFile = join(folder, 'label.json');
    const label = CacheLabel.safeParse(readJson(labelFile)).data;
    if (label) {
      utimesSync(folder, new Date(), new Date());
      return new RepositoryCaches(folder, bubblewrap, label.id);
    }
    const id = randomUUID();
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeAtomically(labelFile, { id, commonDir });
    return new RepositoryCaches(folder, bubblewrap, id);
  }

  private constructor(
    private readonly folder: string,
    private readonly bubblewrap: string,
    /** Changes when they are pruned. An install may have left a part of itself in them, such as a browser. */
    readonly id: string,
  ) {}

  /** What setup and the checks have left on a base. */
  private get ofBase(): string {
    return join(this.folder, 'checks');
  }

  /** The base's caches, if a layer must hold a copy of them because it cannot lie over them here. */
  toBeCopied(): string | null {
    const isFilled = entriesOf(this.ofBase).some(({ name }) => !isEmpty(join(this.ofBase, name)));
    return isFilled && !overlaysWork(this.bubblewrap, this.folder) ? this.ofBase : null;
  }

  /** Whether a layer holds a download, such as a browser, that writers are not lent. */
  hasOwnDownloads(layer: string): boolean {
    return downloadsIn(join(layer, 'cache')).some((download) => !entryAt(join(this.ofBase, 'cache', download)));
  }

  /** Puts the caches where tools look for the user's. */
  mount(view: FileView, user: CacheUser, env: NodeJS.ProcessEnv): void {
    mountCaches(view, join(this.folder, user), env);
    if (user === 'writers') this.lendDownloadsOfBase(view, env);
  }

  /** As `mount`, with the base's caches, of which nothing changes: what is written goes to the layer. */
  mountLayered(view: FileView, env: NodeJS.ProcessEnv, layer: CacheLayer): void {
    mountCaches(view, this.ofBase, env);
    if (this.toBeCopied()) {
      mountCaches(view, layer.folder, env);
      return;
    }
    for (const [name, place] of cachePlaces(env)) {
      const [lower, upper] = [join(this.ofBase, name), usableFolder(layer.folder, name)];
      // An overlay flushes the whole disk as it ends, so there is none over an empty cache.
      if (isEmpty(lower)) view.mount(upper, place, { writable: true });
      else view.overlay({ lower, upper, work: usableFolder(layer.work, name) }, place);
    }
  }

  /** A file with this text, to be mounted in the place of one of the user's. */
  fileWith(text: string): string {
    const file = join(this.folder, `${hashOf(text)}.txt`);
    if (existsSync(file)) return file;
    writeFileSync(`${file}.${process.pid}`, text, { mode: 0o600 });
    renameSync(`${file}.${process.pid}`, file);
    return file;
  }

  /** Writers get a copy of a clean checkout's install, and so need what that has downloaded. */
  private lendDownloadsOfBase(view: FileView, env: NodeJS.ProcessEnv): void {
    const [source, target] = [join(this.ofBase, 'cache'), join(userFolders(env).home, '.cache-of-checks')];
    const downloads = downloadsIn(source);
    if (downloads.length > 0) view.mount(source, target);
    for (const download of downloads)
      linkDownload(join(this.folder, 'writers', 'cache'), download, join(target, download));
  }
}

/**
 * The folders of caches whose last use, in milliseconds since 1970, is due. Those of a repository that still has a
 * worktree or a clean checkout in the home are kept, as a step may be at work in it.
 */
export function dueCaches(home: Home, isDue: (usedAt: number) => boolean): string[] {
  const root = realPath(home.root);
  const isInUse = (folder: string): boolean => {
    const label = CacheLabel.safeParse(readJson(join(folder, 'label.json'))).data;
    return !!label && linkedWorktrees(label.commonDir).some((path) => isWithin(path, root) && existsSync(path));
  };
  return entriesOf(home.caches)
    .map(({ name }) => join(home.caches, name))
    .filter(
      (folder) => folder.endsWith(REMOVED) || (isDue(entryAt(folder)?.mtimeMs ?? Date.now()) && !isInUse(folder)),
    );
}

/** Renames them first, so that half a cache is never taken for a whole one. */
export async function removeCaches(folders: string[]): Promise<void> {
  const renamed = folders.map((folder) => {
    const removed = join(dirname(folder), `${randomUUID()}${REMOVED}`);
    if (existsSync(folder)) renameSync(folder, removed);
    return removed;
  });
  for (const folder of renamed) await removeTree(folder);
}

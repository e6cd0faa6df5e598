// The folders outside the user's home in which people keep their files, and the toolchains that may lie there.
import { dirname, join, resolve } from 'node:path';
import { entriesOf, entryAt, isWithin, isWithinAny, pathsIn, realPath, words } from './paths.ts';

const SHARED = words('/home /root /srv /mnt /media /run/media /var/tmp');
/** Their entries are often links to a larger disk. */
const SYSTEM_PLACES = words('/ /opt /usr/local');
/** On WSL the first is a link into /mnt. */
const NEEDED = words('/etc/resolv.conf /home/linuxbrew');
const HOME = /^(\/root|(\/var)?\/home\/[^/]+)$/;
/** By these a home is known in any other place, unless it is a repository of dotfiles. */
const HOME_MARKS = words('.ssh .bash_history .bash_logout .zsh_history');

/** With their links resolved. */
export const sharedFolders = (): string[] => SHARED.map(realPath);

/** The links among the entries of these folders that lead to a folder within a shared one. */
export function linksIntoSharedFolders(folders: string[]): string[] {
  const shared = sharedFolders();
  const leadsThere = (link: string, real = realPath(link)): boolean =>
    isWithinAny(real, shared) && !shared.includes(real) && entryAt(real)?.isDirectory() === true;
  return folders
    .flatMap((folder) => entriesOf(folder).flatMap((entry) => (entry.isSymbolicLink() ? join(folder, entry.name) : [])))
    .filter((link) => leadsThere(link));
}

/** What the system itself keeps in the shared folders. */
export const systemFilesInSharedFolders = (): string[] => [...NEEDED, ...linksIntoSharedFolders(SYSTEM_PLACES)];

export const isHome = (folder: string): boolean =>
  HOME.test(folder) || (HOME_MARKS.some((name) => entryAt(join(folder, name))) && !entryAt(join(folder, '.git')));

function homeAround(path: string, shared: string[]): string[] {
  if (!isWithinAny(path, shared)) return [];
  return isHome(path) ? [path] : homeAround(dirname(path), shared);
}

/** The homes of other users that are on PATH, as when a service runs on the toolchains of whoever set it up. */
export function otherHomesOnPath(env: NodeJS.ProcessEnv, ownHome: string): string[] {
  const shared = [...SHARED, ...sharedFolders()];
  const others = pathsIn(env.PATH).filter((folder) => !isWithin(folder, ownHome) && !isOfWindows(folder));
  const homes = others.flatMap((folder) => homeAround(resolve(folder), shared));
  return [...new Set(homes)].filter((home) => realPath(home) !== realPath(ownHome));
}

/** WSL puts Windows' own folders on PATH. They are large and slow to search, and hold nothing that Linux needs. */
export const isOfWindows = (folder: string): boolean => /^\/mnt\/[a-z]\//.test(folder) && !!entryAt('/run/WSL');

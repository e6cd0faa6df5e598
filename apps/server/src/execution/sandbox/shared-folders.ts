// The folders outside the user's home in which people keep their files, and the toolchains that may lie there.
import { join } from 'node:path';
import { entriesOf, entryAt, isWithinAny, pathsIn, realPath, words } from './paths.ts';

const SHARED = words('/home /root /srv /mnt /media /run/media /var/tmp');
/** Their entries are often links to a larger disk. */
const SYSTEM_PLACES = words('/ /opt /usr/local');
/** On WSL the first is a link into /mnt. */
const NEEDED = words('/etc/resolv.conf /home/linuxbrew');
const HOME = /^(\/root|(\/var)?\/home\/[^/]+)(?=\/)/;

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

/** The homes of other users that are on PATH, as when a service runs on the toolchains of whoever set it up. */
export function otherHomesOnPath(env: NodeJS.ProcessEnv, ownHome: string): string[] {
  const homes = pathsIn(env.PATH).flatMap((folder) => HOME.exec(folder)?.[0] ?? []);
  return [...new Set(homes)].filter((home) => realPath(home) !== realPath(ownHome));
}

/** WSL puts Windows' own folders on PATH. They are large and slow to search, and hold nothing that Linux needs. */
export const isOfWindows = (folder: string): boolean => /^\/mnt\/[a-z]\//.test(folder) && !!entryAt('/run/WSL');

// Looks at the user's files on behalf of the sandbox. What the user cannot reach, no confined process can either, so
// it counts as missing.
import { type Dirent, lstatSync, readdirSync, realpathSync, type Stats } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';

const UNREACHABLE = ['ENOENT', 'ENOTDIR', 'EACCES', 'EPERM', 'ELOOP', 'ENAMETOOLONG', 'ENOTCONN', 'ESTALE'];

function ifReachable<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch (error) {
    if (UNREACHABLE.includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
}

/** Does not follow a link. */
export const entryAt = (path: string): Stats | undefined =>
  ifReachable(() => lstatSync(path, { throwIfNoEntry: false }));

export const entriesOf = (folder: string): Dirent[] =>
  ifReachable(() => readdirSync(folder, { withFileTypes: true })) ?? [];

/** The path with its links resolved, or as it is if it leads nowhere. */
export const realPath = (path: string): string =>
  (entryAt(path) && ifReachable(() => realpathSync.native(path))) ?? resolve(path);

export const isWithin = (path: string, folder: string): boolean =>
  path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);

export const isWithinAny = (path: string, folders: string[]): boolean =>
  folders.some((folder) => isWithin(path, folder));

export const expandHome = (path: string, home: string): string =>
  path.replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, () => home);

/** The absolute paths in a variable's value, which may be a list. */
export const pathsIn = (value: string | undefined): string[] => value?.split(':').filter(isAbsolute) ?? [];

/** Splits a table of names that is written as text. */
export const words = (text: string): string[] => text.trim().split(/\s+/);

export interface UserFolders {
  home: string;
  config: string;
  data: string;
  state: string;
  cache: string;
}

export function userFolders(env: NodeJS.ProcessEnv): UserFolders {
  const home = resolve(env.HOME || homedir());
  const folder = (value: string | undefined, usual: string): string => resolve(pathsIn(value)[0] ?? join(home, usual));
  return {
    home,
    config: folder(env.XDG_CONFIG_HOME, '.config'),
    data: folder(env.XDG_DATA_HOME, '.local/share'),
    state: folder(env.XDG_STATE_HOME, '.local/state'),
    cache: folder(env.XDG_CACHE_HOME, '.cache'),
  };
}

/** Names within each of the user's folders, separated by white space. */
export type UserFileTable = Partial<Record<keyof UserFolders, string>>;

export const pathsOf = (table: UserFileTable, folders: UserFolders): string[] =>
  Object.entries(table).flatMap(([kind, names]) =>
    words(names).map((name) => join(folders[kind as keyof UserFolders], name)),
  );

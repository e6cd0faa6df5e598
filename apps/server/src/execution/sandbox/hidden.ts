// What is kept from a confined process, before anything is shown to it again.
import { existsSync } from 'node:fs';
import { logins } from './logins.ts';
import { isWithinAny, pathsIn, realPath, userFolders } from './paths.ts';
import { registryLogins } from './registry-logins.ts';
import { otherHomesOnPath, sharedFolders } from './shared-folders.ts';

export interface HiddenFiles {
  /** Folders that hold only what is shown again, such as toolchains. Their links are resolved. */
  emptied: string[];
  logins: string[];
  /** Setup alone sees these. */
  registryLogins: string[];
}

/** Through these, WSL starts programs on Windows. */
const WSL_SOCKETS = '/run/WSL';

/** A home or TMPDIR may be one of these. The sandbox has the last two of its own, and they must stay writable. */
const NEVER_EMPTIED = ['/', '/tmp', '/dev/shm'];

const sessionFolder = (): string => `/run/user/${process.getuid?.()}`;

/** `envs` are the environments that say where the user keeps things. Nothing within an `exposed` path is hidden. */
export function hiddenFiles(envs: NodeJS.ProcessEnv[], exposed: string[], moreLogins: string[]): HiddenFiles {
  const open = [...exposed, ...exposed.map(realPath)];
  const unlessExposed = (paths: string[]): string[] =>
    [...new Set(paths)].filter((path) => path.startsWith('/') && !isWithinAny(path, open));
  const folders = envs.flatMap((env) => [
    ...Object.values(userFolders(env)),
    ...[env.XDG_RUNTIME_DIR, env.TMPDIR].flatMap(pathsIn),
  ]);
  const others = envs.flatMap((env) => otherHomesOnPath(env, userFolders(env).home)).map((HOME) => ({ HOME }));
  const ofOthers = others.flatMap((env) => [...logins(env), ...registryLogins(env)]);
  const emptied = [...[...folders, sessionFolder(), WSL_SOCKETS].map(realPath), ...sharedFolders()];
  return {
    emptied: unlessExposed(emptied).filter((path) => !NEVER_EMPTIED.includes(path)),
    logins: unlessExposed([...envs.flatMap(logins), ...ofOthers, ...moreLogins]),
    registryLogins: unlessExposed(envs.flatMap((env) => registryLogins(env))),
  };
}

/**
 * The sockets of services that would start a process outside the sandbox. A read-only mount does not stop anyone from
 * connecting to a socket.
 */
export function serviceSockets(env: NodeJS.ProcessEnv): string[] {
  const sockets = [
    '/run/systemd/private',
    '/run/dbus/system_bus_socket',
    ...(env.DOCKER_HOST ? [] : ['/run/docker.sock']),
  ];
  return sockets.filter(existsSync).map(realPath);
}

import { existsSync, lstatSync, mkdirSync, readlinkSync, realpathSync } from 'node:fs';
import { dirname, extname, isAbsolute, join } from 'node:path';
import type { Variables } from './environment.ts';
import { ISOLATION } from './sandbox/isolation.ts';

/** The part of the sandbox that is the same for every process of a step. Paths have their links resolved. */
export interface SandboxLayout {
  bubblewrap: string;
  worktree: string;
  repo: string;
  commonDir: string;
  /** Folders that appear empty in the sandbox: Countersign's own homes. */
  hidden: string[];
  /** A folder of the run, which is mounted at /tmp. */
  tmp: string;
}

/** Extra access for one process. */
export interface Grants {
  /** Paths that stay writable, such as a CLI's own state. */
  writable?: string[];
  /** Pairs of a folder and where it appears, writable, even inside what is hidden. */
  mounts?: [source: string, target: string][];
  /** Files to be readable even inside what is hidden. */
  readable?: string[];
  readOnlyWorktree?: boolean;
}

const isWithin = (path: string, folder: string): boolean => join(path, '/').startsWith(join(folder, '/'));

function makeFolder(path: string): void {
  try {
    mkdirSync(path, { recursive: true });
  } catch {
    // The user cannot write there outside the sandbox either, so leaving it read-only changes nothing.
  }
}

function packageCaches(env: Variables): string[] {
  const { HOME: home } = env;
  if (!home) return [];
  const cargo = env.CARGO_HOME ?? join(home, '.cargo');
  const go = env.GOPATH?.split(':')[0] ?? join(home, 'go');
  const common = [env.XDG_CACHE_HOME ?? join(home, '.cache'), join(home, '.npm')];
  // Only the caches within these tools' folders are writable, as the rest holds programs that the user runs.
  const parts = [
    ...[join(cargo, 'registry'), join(cargo, 'git'), join(go, 'pkg')],
    join(env.XDG_DATA_HOME ?? join(home, '.local/share'), 'pnpm/store'),
    ...['.yarn/berry', '.bun/install/cache', '.m2/repository', '.nuget/packages', '.bundle/cache'].map((part) =>
      join(home, part),
    ),
  ];
  for (const cache of [...common, ...parts.filter((part) => existsSync(dirname(part)))]) makeFolder(cache);
  const named = Object.entries(env).filter(([name]) =>
    /^(npm_config_cache|GO(MOD)?CACHE|\w+_CACHE_(DIR|FOLDER)|DENO_DIR)$/i.test(name),
  );
  return [...common, ...parts, env.GRADLE_USER_HOME ?? join(home, '.gradle'), ...named.map(([, path]) => path)];
}

/**
 * The sandbox has its own /tmp. Entries of the machine's /tmp that the command or its variables name are mounted
 * read-only.
 */
function sharedFromTmp(words: string[]): string[] {
  const entries = words.flatMap((word) => word.match(/(?<![\w./-])\/tmp\/(?!\.\.?(\/|$))[^/\s:;'"]+/g) ?? []);
  const whole = words.flatMap((word) => word.match(/^\/tmp\/(?!\.\.?(\/|$))[^/]+/)?.[0] ?? []);
  return [...new Set([...entries, ...whole])].flatMap((entry) => {
    const found = entry.length < 256 ? lstatSync(entry, { throwIfNoEntry: false }) : undefined;
    if (!found) return [];
    return found.isSymbolicLink() ? ['--symlink', readlinkSync(entry), entry] : ['--ro-bind', entry, entry];
  });
}

/**
 * Hides the sockets of services that would start a process outside the sandbox. A read-only mount does not stop anyone
 * from connecting to a socket.
 */
function maskedSockets(env: Variables): string[] {
  const session = `/run/user/${process.getuid?.()}`;
  const containers = env.DOCKER_HOST
    ? []
    : ['/run/docker.sock', `${session}/docker.sock`, `${session}/podman/podman.sock`];
  const services = [
    `${session}/bus`,
    `${session}/systemd/private`,
    '/run/systemd/private',
    '/run/dbus/system_bus_socket',
  ];
  return [...services, ...containers]
    .filter(existsSync)
    .flatMap((path) => ['--ro-bind', '/dev/null', realpathSync(path)]);
}

/** The command line, up to the command itself, that runs `command` confined. */
export function confinement(layout: SandboxLayout, command: string[], env: Variables, grants: Grants = {}): string[] {
  const { bubblewrap, worktree, repo, commonDir, hidden, tmp } = layout;
  const { writable: state = [], mounts = [], readable = [] } = grants;
  mkdirSync(tmp, { recursive: true });
  for (const path of state) if (extname(path) !== '.json' && !existsSync(path)) makeFolder(path);

  const existing = (paths: string[]): string[] => paths.filter((path) => isAbsolute(path) && existsSync(path));
  const guarded = [repo, commonDir, '/tmp', ...hidden, ...existing([env.HOME ?? '']).map((home) => realpathSync(home))];
  const isSafe = (path: string): boolean => !guarded.some((inner) => isWithin(inner, path));
  const isHidden = (path: string): boolean => hidden.some((outer) => isWithin(path, outer));
  const resolved = (paths: string[]): string[] => existing(paths).map((path) => realpathSync(path));
  const [temporary] = resolved([env.TMPDIR ?? '']).filter((path) => isSafe(path) && !isHidden(path));
  const writable = resolved([...packageCaches(env), ...state, temporary ?? '']).filter(isSafe);
  const dotGit = join(worktree, '.git');

  // Later mounts cover earlier ones.
  return [
    bubblewrap,
    ...ISOLATION,
    ...['--bind', tmp, '/tmp'],
    ...sharedFromTmp([repo, commonDir, ...hidden, ...command, ...Object.values(env)]),
    ...(temporary ? [] : ['--setenv', 'TMPDIR', '/tmp']),
    ...writable.flatMap((path) => ['--bind', path, path]),
    ...maskedSockets(env),
    ...hidden.flatMap((path) => ['--tmpfs', path]),
    ...[commonDir, ...resolved(readable).filter(isHidden)].flatMap((path) => ['--ro-bind', path, path]),
    ...[grants.readOnlyWorktree ? '--ro-bind' : '--bind', worktree, worktree, '--ro-bind', dotGit, dotGit],
    ...mounts.flatMap(([source, target]) => ['--bind', source, target]),
    ...hidden.flatMap((path) => ['--remount-ro', path]),
    ...['--chdir', worktree, '--'],
  ];
}

import { mkdirSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { shellQuote } from '@countersign/shared/wording';
import type { Ecosystem } from '../../workspace/setup/install-commands.ts';
import type { Variables } from '../environment.ts';
import type { AgentNetwork } from '../network/step-network.ts';
import { uvPythons } from '../pins/installed-versions.ts';
import { CACHE_VARIABLE, type CacheLayer, type CacheUser, mountCaches } from './caches.ts';
import { FileView } from './file-view.ts';
import { showGitFiles } from './git-files.ts';
import { hiddenFiles, serviceSockets } from './hidden.ts';
import { ISOLATION } from './isolation.ts';
import type { SandboxLayout } from './layout.ts';
import { namedLogins } from './logins.ts';
import { entriesOf, entryAt, expandHome, isWithin, isWithinAny, pathsIn, realPath, userFolders } from './paths.ts';
import { registryLogins, registrySettings } from './registry-logins.ts';
import { otherHomesOnPath } from './shared-folders.ts';
import { Toolchains } from './toolchains.ts';

/** Where a confined process works. */
export interface Workspace {
  worktree: string;
  /** A folder that is mounted at /tmp. */
  tmp: string;
  caches: CacheUser;
  /** Only a clean checkout has one. */
  cacheLayer?: CacheLayer;
}

/** Extra access for one process. */
export interface Grants {
  /** Folders that are writable, even inside what is hidden. They are made if they are missing. */
  writable?: string[];
  /** An agent's setting of that name. */
  stateFolders?: string[];
  /** Pairs of a folder and where it appears, writable. */
  mounts?: [source: string, target: string][];
  /** Paths that are readable, even inside what is hidden. */
  readable?: string[];
  /** Files of the user's that the process may run, besides its command. */
  programs?: string[];
  /** Texts from the user's settings that name programs which the process will start. */
  namingPrograms?: string[];
  /**
   * `registries` is for setup, and `none` gives it the settings of package managers without their logins. `all` is only
   * for a program that runs nothing which an agent can have written.
   */
  logins?: 'none' | 'registries' | 'all';
  /** Narrows `none` and `registries` to these. */
  ecosystem?: Ecosystem;
  readOnlyWorktree?: boolean;
  /** Its TMPDIR is from a setting, and not inherited from the server. */
  hasOwnTmpdir?: boolean;
  /** An agent wrote the command, so nothing is shown for being named in it. */
  isAgentsCommand?: boolean;
  /** Variables that the process inherits from the one that starts it, and must not have. */
  unset?: string[];
  /** What it writes to the caches is for all the repository's checks, and does not go to the workspace's layer. */
  fillsCaches?: boolean;
  /** A folder that holds caches for it alone, in place of the repository's. */
  ownCaches?: string;
  /** Behind the allow-list, what an agent may reach besides. */
  network?: AgentNetwork;
}

/** These name a folder with much else in it, or have rules of their own. */
const NOT_SHOWN_VARIABLE = /^(HOME|PATH|XDG_\w+)$/;
/** What these name is not the user's choice of something to show. An agent supplies the id of its conversation. */
const NAMES_NOTHING = /^(TMPDIR|COUNTERSIGN_(RESUME|TASK))$/;

function makeFolder(path: string): void {
  try {
    mkdirSync(path, { recursive: true });
  } catch {
    // The user cannot write there outside the sandbox either, so leaving it out changes nothing.
  }
}

/** The entries of the machine's /tmp that these texts name. The sandbox has a /tmp of its own. */
function namedInTmp(texts: string[]): string[] {
  const entries = texts.flatMap((text) => text.match(/(?<![\w./-])\/tmp\/(?!\.\.?(\/|$))[^/\s:;'"]+/g) ?? []);
  const whole = texts.flatMap((text) => text.match(/^\/tmp\/(?!\.\.?(\/|$))[^/]+/)?.[0] ?? []);
  return [...new Set([...entries, ...whole])];
}

/** Decides what one process sees of the machine. */
class Confinement {
  private readonly view = new FileView();
  /** Variables whose value in the sandbox differs from the one outside. */
  private readonly overrides: Variables = {};

  constructor(
    private readonly layout: SandboxLayout,
    private readonly workspace: Workspace,
    private readonly env: Variables,
    private readonly grants: Grants,
  ) {}

  /** The order matters: `show` respects the rules that were made before it, and the other rules replace them. */
  commandLine(command: string[]): string[] {
    const { layout, workspace, env, view, grants } = this;
    const temporary = this.temporaryFolders(command);
    const network = layout.network?.(env, grants.network);
    for (const home of layout.homes) view.forbid(home);
    if (grants.logins === 'all') {
      this.showNamedPaths(command, temporary);
      view.grant(layout.commonDir);
    } else {
      const exposed = this.exposedPaths();
      this.showPrograms([...command, ...(network?.programs ?? [])], this.hide(exposed), temporary);
      this.showNamedPaths(command, temporary);
      this.mountCaches();
      this.letUvFetchPython();
      for (const path of exposed) view.grant(path);
      showGitFiles(view, layout.gitFiles, { ...layout, worktree: workspace.worktree });
      this.letLfsCompareFiles();
    }
    for (const program of network?.programs ?? []) view.grant(program);
    this.grantWork(temporary);
    return [
      layout.bubblewrap,
      ...ISOLATION,
      ...view.toArguments(),
      ...serviceSockets(env).flatMap((socket) => ['--ro-bind', '/dev/null', socket]),
      ...Object.entries(this.overrides).flatMap(([name, value]) => ['--setenv', name, value]),
      ...(grants.unset ?? []).flatMap((name) => ['--unsetenv', name]),
      ...(network?.options ?? []),
      ...['--chdir', workspace.worktree, '--'],
      ...(network?.starter ?? []),
    ];
  }

  private exposedPaths(): string[] {
    const { layout, env } = this;
    const docker = env.DOCKER_HOST?.match(/^unix:\/\/(\/.*)/)?.slice(1) ?? [];
    const given = [...namedLogins(env), ...docker].filter((path) => !isWithinAny(realPath(path), layout.homes));
    return [...layout.exposed, ...given];
  }

  /** Returns the folders that are emptied. */
  private hide(exposed: string[]): string[] {
    const { layout, view, grants } = this;
    const isOpen = (checkout: string): boolean => exposed.some((path) => realPath(path) === checkout);
    const checkouts = layout.checkouts.filter((checkout) => !isOpen(checkout));
    const moreLogins = [...layout.agentFolders, ...layout.gitFiles.logins];
    const envs = [layout.serverEnv, this.env];
    const hidden = hiddenFiles(envs, exposed, moreLogins);
    const emptied = [...hidden.emptied, ...checkouts];
    for (const folder of emptied) if (entryAt(folder)) view.empty(folder);
    for (const path of hidden.logins) view.forbid(path);
    const granted = grants.logins === 'registries' ? envs.flatMap((env) => registryLogins(env, grants.ecosystem)) : [];
    for (const path of hidden.registryLogins) {
      if (granted.includes(path)) view.show(path);
      else view.forbid(path);
    }
    const settings = grants.logins === 'none' ? envs.flatMap((env) => registrySettings(env, grants.ecosystem)) : [];
    for (const { path, withoutLogins } of settings)
      if (withoutLogins !== null && isWithinAny(path, hidden.registryLogins))
        view.mount(layout.caches.fileWith(withoutLogins), path);
    return emptied;
  }

  /**
   * TMPDIR, if the user's settings give it to this process or its command names a path there. The server's own holds the
   * user's files, and a writer could leave something in it for the checks.
   */
  private temporaryFolders(command: string[]): string[] {
    const { TMPDIR: folder = '' } = this.env;
    const isUsable = isAbsolute(folder) && entryAt(folder) !== undefined && this.mayBeWritable(folder);
    if (isUsable && (this.grants.hasOwnTmpdir || this.layout.passesTmpdir)) return [folder];
    this.overrides.TMPDIR = '/tmp';
    return isUsable && command.some((word) => word.includes(join(folder, '/'))) ? [folder] : [];
  }

  private stateFolders(): string[] {
    return (this.grants.stateFolders ?? []).map((named) => {
      const folder = expandHome(named, userFolders(this.env).home);
      const { commonDir, checkouts } = this.layout;
      if (this.mayBeWritable(folder) && !isWithinAny(realPath(folder), [commonDir, ...checkouts])) return folder;
      throw new Error(
        `${named} cannot be among an agent's stateFolders: it holds your home, or overlaps the repository or Countersign's home.`,
      );
    });
  }

  /** For a folder that a variable or a setting names. */
  private mayBeWritable(folder: string): boolean {
    const { commonDir, checkouts, homes } = this.layout;
    const real = realPath(folder);
    const guarded = [commonDir, '/tmp', realPath(userFolders(this.env).home), ...checkouts, ...homes];
    return !guarded.some((inner) => isWithin(inner, real)) && !isWithinAny(real, homes);
  }

  private showPrograms(command: string[], emptied: string[], temporary: string[]): void {
    const { layout, workspace, env, view } = this;
    const folders = userFolders(env);
    const writable = [workspace.worktree, ...temporary];
    const otherHomes = otherHomesOnPath(env, folders.home);
    const toolchains = new Toolchains(view, { folders, otherHomes, emptied, checkouts: layout.checkouts, writable });
    const { programs = [], namingPrograms = [] } = this.grants;
    toolchains.showInstalled();
    // These come first, as each program is looked at once, and one that is merely on PATH is given less.
    for (const path of [...command, ...programs]) toolchains.showProgram(path, 'own');
    for (const text of [...command, ...namingPrograms]) toolchains.showNamedIn(text, 'own');
    toolchains.showSearchPath(env.PATH);
    if (!env.PATH || !emptied.includes(realPath(folders.home))) return;
    // A login shell, which some CLIs start, resets PATH and relies on the user's profile. That may export secrets.
    const profile = layout.caches.fileWith(`export PATH=${shellQuote(env.PATH)}\n`);
    view.mount(profile, join(folders.home, '.profile'));
  }

  private showNamedPaths(command: string[], temporary: string[]): void {
    const { layout, env, view } = this;
    const variables = Object.entries(env).filter(([name]) => !NAMES_NOTHING.test(name));
    const named = variables
      .filter(([name]) => !NOT_SHOWN_VARIABLE.test(name) && !CACHE_VARIABLE.test(name))
      .flatMap(([, value]) => pathsIn(value));
    for (const path of named) if (!isWithinAny(path, [this.workspace.worktree, ...temporary])) view.show(path);
    const values = variables.map(([, value]) => value);
    const texts = [layout.commonDir, ...layout.checkouts, ...layout.homes, ...command, ...values];
    for (const entry of namedInTmp(texts)) view.show(entry);
  }

  /** A cache that the settings name is used as it is. One that the server's environment names is the user's own. */
  private mountCaches(): void {
    const { layout, workspace, env, view } = this;
    const { caches, cacheLayer } = workspace;
    const { ownCaches, fillsCaches } = this.grants;
    if (ownCaches) mountCaches(view, ownCaches, env);
    else if (cacheLayer && !fillsCaches) layout.caches.mountLayered(view, env, cacheLayer);
    else layout.caches.mount(view, caches, env);
    for (const [name, folder] of Object.entries(env)) {
      if (!CACHE_VARIABLE.test(name) || !isAbsolute(folder)) continue;
      if (folder === layout.serverEnv[name]) this.overrides[name] = join(userFolders(env).cache, name.toLowerCase());
      else if (this.mayBeWritable(folder)) view.grant(folder, { writable: true });
    }
  }

  /** uv's own folder is read-only here, or gone after each command. It finds the user's Pythons at the end of PATH. */
  private letUvFetchPython(): void {
    const { env, overrides } = this;
    overrides.UV_PYTHON_INSTALL_DIR = join(userFolders(env).cache, 'uv-python');
    const installed = uvPythons(env);
    const bins = entriesOf(installed).flatMap(({ name }) => (name.startsWith('.') ? [] : join(installed, name, 'bin')));
    if (env.PATH && bins.length > 0) overrides.PATH = [env.PATH, ...bins].join(delimiter);
  }

  /**
   * Git LFS stores each file that git compares, so even `git status` writes. Nothing may be written to the real store.
   * A throwaway git folder has a store of its own, which is filled from the real one.
   */
  private letLfsCompareFiles(): void {
    const { commonDir, gitFiles } = this.layout;
    const hasOwnStore =
      gitFiles.lfsStore === join(commonDir, 'lfs') &&
      this.grants.mounts?.some(([, target]) => isWithin(target, commonDir));
    if (!hasOwnStore && entryAt(gitFiles.lfsStore)) this.view.scratch(gitFiles.lfsStore);
  }

  private grantWork(temporary: string[]): void {
    const { view } = this;
    const { worktree, tmp } = this.workspace;
    const { readable = [], mounts = [], readOnlyWorktree } = this.grants;
    const writable = [...(this.grants.writable ?? []), ...this.stateFolders()];
    mkdirSync(tmp, { recursive: true });
    view.mount(tmp, '/tmp', { writable: true });
    for (const path of readable) view.grant(path);
    for (const folder of writable) makeFolder(folder);
    for (const folder of [...temporary, ...writable]) view.grant(folder, { writable: true });
    view.grant(worktree, { writable: !readOnlyWorktree });
    view.grant(join(worktree, '.git'));
    for (const [source, target] of mounts) view.mount(source, target, { writable: true });
  }
}

/** The command line, up to the command itself, that runs `command` confined. */
export function confinement(
  layout: SandboxLayout,
  workspace: Workspace,
  command: string[],
  env: Variables,
  grants: Grants = {},
): string[] {
  return new Confinement(layout, workspace, env, grants).commandLine(grants.isAgentsCommand ? [] : command);
}

// Finds the programs that a confined process may run, in the folders that are otherwise emptied for it.
import { basename, dirname, isAbsolute, join } from 'node:path';
import { readPlainFile } from '../../workspace/files/plain-file.ts';
import { isExecutable } from '../executables.ts';
import type { FileView } from './file-view.ts';
import {
  entriesOf,
  entryAt,
  expandHome,
  isWithin,
  isWithinAny,
  pathsIn,
  pathsOf,
  realPath,
  type UserFileTable,
  type UserFolders,
  userFolders,
  words,
} from './paths.ts';
import { isHome, isOfWindows, linksIntoSharedFolders, systemFilesInSharedFolders } from './shared-folders.ts';

const TOOLCHAINS: UserFileTable = {
  home: `.nvm .fnm .volta .nodenv .bun .deno .yarn .npm-global .pyenv .rye .pixi .conda .virtualenvs miniconda3 anaconda3
    miniforge3 micromamba .rustup .cargo go/bin sdk .goenv .sdkman .jenv .jdks .m2/toolchains.xml Android/Sdk .dotnet .rbenv
    .rvm .rubies .gem .asdf .proto .ghcup .cabal .stack .opam .elan .juliaup .julia .mix .swiftly .linuxbrew .nix-profile
    .local/bin .local/lib .local/lib64 .local/libexec .local/include .local/opt .local/pipx .docker/cli-plugins
    .tool-versions .asdfrc .nvmrc .node-version .python-version .ruby-version .mise.toml`,
  config: 'mise asdf nvm go/env yarn/global git/ignore git/attributes fontconfig',
  data: 'mise fnm pnpm uv pipx pypoetry virtualenvs gem coursier swiftly fonts',
  state: 'mise',
};

/** A dot-folder that has one of these holds some other tool. */
const PROGRAM_FOLDER = /^(bin|shims|versions|libexec)$/;
/** What is shown of such a folder. Its other entries are the tool's settings and state, with any login. */
const PROGRAM_PART =
  /^(s?bin|shims|versions?|lib\w*|include|share|installs?|toolchains|tools|current|releases|dist|node_modules|venv|pyvenv\.cfg|.*\.sh)$/;
const PART_OF_PARENT = /^(s?bin|shims|dist|build|src)$/;
const INSTALLATION_MARK = /^(lib\w*|versions|packages|node_modules|package\.json|pyproject\.toml)$/;
const PACKAGE_MARK = /^(versions|packages|package\.json|pyproject\.toml|setup\.py|Gemfile|composer\.json)$/;
const SCRIPT = /\.((ba)?sh|[cm]?js|py|rb|pl)$/;
/** A repository's settings may hold a token in a remote's URL. */
const PRIVATE_ANYWHERE = /^\.(env(\..*|rc)?|npmrc|netrc|mcp\.json|git)$/;
/** Further down, these are as likely to be code. */
const PRIVATE_AT_TOP = /^(credentials?|secrets?|tokens?|auth)(\.(json|ya?ml|toml))?$|\.key$/;
const PRIVATE_DEPTH = 2;
/** What a script sources is often a file of keys, or a shell's profile. One with such a name is taken for code. */
const SHELL_LIBRARY = /^(?!\.|.*(secret|token|key|cred|passw|auth|private|env)).*\.(ba)?sh$/i;

const SYSTEM_FOLDERS = words('/bin /sbin /usr/bin /usr/sbin');
const MAX_SCRIPT_BYTES = 16 << 10;
/** A path in a script or a line of shell, with the interpreter before it if there is one. */
const NAMED_PATH =
  /(?:(?<![\w.-])((?:ba|z)?sh|node|python3?|ruby|perl|source|\.|-jar)\s+["']?)?(?<![\w./}-])((?:~|\$HOME|\$\{HOME\})?\/[\w@+./-]+)/g;

/** Whether a program is one that the process is told to run, or one that it merely could. */
type ProgramUse = 'own' | 'onPath';

export interface HiddenPlaces {
  folders: UserFolders;
  /** Those of other users, whose toolchains count too. */
  otherHomes: string[];
  /** The folders that are emptied, with links resolved. */
  emptied: string[];
  /** Those of them that are the user's checkouts. */
  checkouts: string[];
  /** Where a confined process can write. A link there must not decide what a later one sees. */
  writable: string[];
}

/** Adds toolchains and programs to a view. It only ever calls `show`, so a known login stays hidden. */
export class Toolchains {
  private readonly owners: UserFolders[];
  private readonly known: string[];
  private readonly seen = new Set<string>();

  constructor(
    private readonly view: FileView,
    private readonly places: HiddenPlaces,
  ) {
    this.owners = [places.folders, ...places.otherHomes.map((HOME) => userFolders({ HOME }))];
    this.known = this.owners.flatMap((folders) => pathsOf(TOOLCHAINS, folders));
  }

  /** The toolchains that are known by name, and the tools that are known by the shape of their folder. */
  showInstalled(): void {
    const installed = this.known.filter(entryAt);
    const moved = [...linksIntoSharedFolders(installed), ...systemFilesInSharedFolders()];
    for (const path of [...installed, ...moved.filter((link) => !this.isAmongUsersFiles(realPath(link)))])
      this.view.show(path);
    const candidates = this.owners.flatMap(({ home, data }) => [
      ...entriesOf(home).flatMap(({ name }) => (name.startsWith('.') && name !== '.local' ? join(home, name) : [])),
      ...entriesOf(data).map(({ name }) => join(data, name)),
    ]);
    for (const folder of candidates.filter((each) => !this.known.includes(each))) {
      const names = entriesOf(folder).map(({ name }) => name);
      if (!names.some((name) => PROGRAM_FOLDER.test(name))) continue;
      for (const name of names) if (PROGRAM_PART.test(name)) this.view.show(join(folder, name));
    }
  }

  /** The folders on PATH, and what their links and wrapper scripts lead to. */
  showSearchPath(value: string | undefined): void {
    for (const folder of pathsIn(value)) {
      if (SYSTEM_FOLDERS.includes(folder) || isOfWindows(folder) || isWithinAny(folder, this.places.writable)) continue;
      const isHidden = this.isHidden(folder) || this.isHidden(realPath(folder));
      const isShown = isHidden && !this.holdsMuchElse(realPath(folder));
      if (isShown) this.view.show(folder);
      // A toolchain's own folder of programs leads nowhere else, and may hold hundreds.
      if (isWithinAny(dirname(folder), this.known)) continue;
      if (isHidden) this.showInstallation(realPath(folder));
      if (isShown) this.hidePrivateFiles(folder, 0);
      for (const entry of entriesOf(folder)) {
        const path = join(folder, entry.name);
        const mayBeRun = isHidden ? isShown || isExecutable(path) : entry.isSymbolicLink();
        if (mayBeRun) this.showProgram(path, 'onPath');
      }
    }
  }

  /** A file that is run, the installation that it is part of, and the programs that it names if it is a script. */
  showProgram(path: string, use: ProgramUse): void {
    if (!isAbsolute(path) || this.seen.has(path) || isWithinAny(path, this.places.writable)) return;
    this.seen.add(path);
    const real = realPath(path);
    const entry = entryAt(real);
    if (!entry?.isFile() || (isWithinAny(real, SYSTEM_FOLDERS) && !this.isHidden(path))) return;
    for (const place of new Set([path, real])) {
      if (!this.isHidden(place)) continue;
      this.view.show(path);
      this.showInstallation(dirname(place));
    }
    const text = entry.size <= MAX_SCRIPT_BYTES ? readPlainFile(real) : null;
    if (text?.startsWith('#!')) this.showNamedIn(text, use);
  }

  /** The executables that a text names, and the scripts that it gives to an interpreter. Never other files. */
  showNamedIn(text: string, use: ProgramUse): void {
    for (const [, interpreter, named = ''] of text.matchAll(NAMED_PATH)) {
      const path = expandHome(named, this.places.folders.home);
      if (!this.isHidden(path) || isWithinAny(path, this.places.writable)) continue;
      const isSourced = (interpreter === '.' || interpreter === 'source') && !path.endsWith('/bin/activate');
      if (!isSourced) {
        if (interpreter || isExecutable(path)) this.showProgram(path, use);
      } else if (use === 'own' || SHELL_LIBRARY.test(basename(path))) {
        if (entryAt(realPath(path))?.isFile()) this.view.show(path);
      }
    }
  }

  private isAmongUsersFiles(path: string): boolean {
    return [realPath(this.places.folders.home), ...this.places.checkouts].some((folder) => isWithin(path, folder));
  }

  private isHidden(path: string): boolean {
    return isWithinAny(path, this.places.emptied);
  }

  /** Such a folder is never shown whole, whoever's home it is. */
  private holdsMuchElse(folder: string): boolean {
    return this.places.emptied.includes(folder) || isHome(folder);
  }

  /** Shows what the programs in `folder` are likely to need. */
  private showInstallation(folder: string): void {
    const { folders, emptied, checkouts } = this.places;
    const isAnyHome = (path: string): boolean => path === folders.home || isHome(path);
    if (this.seen.has(folder) || !this.isHidden(folder) || isWithinAny(folder, this.known)) return;
    this.seen.add(folder);
    const parent = dirname(folder);
    const packages =
      folder.match(/^.*?\/node_modules(?=\/|$)/)?.[0] ??
      (entryAt(join(parent, 'pyvenv.cfg')) && !isAnyHome(parent) && parent);
    if (packages) this.view.show(packages);
    if (packages || isWithinAny(folder, checkouts) || this.holdsMuchElse(folder)) return;

    const isInstallation = (candidate: string): boolean =>
      !emptied.some((inner) => isWithin(inner, candidate)) &&
      !isHome(candidate) &&
      !(isAnyHome(dirname(candidate)) && basename(candidate).startsWith('.')) &&
      entriesOf(candidate).some(({ name }) => INSTALLATION_MARK.test(name));
    const installation = [...(PART_OF_PARENT.test(basename(folder)) ? [parent] : []), folder].find(isInstallation);
    const isConfig = parent === folders.config || (basename(parent) === '.config' && isHome(dirname(parent)));
    if (installation) this.showWithoutPrivateFiles(installation);
    else if (!isAnyHome(parent) && !isConfig) this.showWithoutPrivateFiles(folder);
    // A folder such as ~/Downloads holds much else, and one in ~/.config may hold a login.
    else for (const { name } of entriesOf(folder)) if (SCRIPT.test(name)) this.view.show(join(folder, name));
  }

  private showWithoutPrivateFiles(folder: string): void {
    const names = entriesOf(folder).map(({ name }) => name);
    // A repository that is no package, such as one of dotfiles, holds much else than its programs.
    const isCollection = names.includes('.git') && !names.some((name) => PACKAGE_MARK.test(name));
    const parts = names.filter((name) => PROGRAM_PART.test(name) || PART_OF_PARENT.test(name) || SCRIPT.test(name));
    for (const path of isCollection ? parts.map((name) => join(folder, name)) : [folder]) {
      this.view.show(path);
      this.hidePrivateFiles(path, PRIVATE_DEPTH);
    }
    for (const name of names) if (PRIVATE_AT_TOP.test(name)) this.view.forbid(join(folder, name));
  }

  private hidePrivateFiles(folder: string, depth: number): void {
    for (const entry of entriesOf(folder)) {
      const path = join(folder, entry.name);
      if (PRIVATE_ANYWHERE.test(entry.name)) this.view.forbid(path);
      else if (depth > 0 && entry.isDirectory() && !PROGRAM_PART.test(entry.name))
        this.hidePrivateFiles(path, depth - 1);
    }
  }
}

import { existsSync, lstatSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { FileChange } from '../core/model/results.ts';
import { hasCode } from '../error-code.ts';
import { confinedDrivers, type GitConfig, isOn, readConfig } from './config.ts';
import { unlockTree } from './files/folders.ts';
import { rawInput } from './files/raw-paths.ts';
import { answerOf, type GitExit, type GitOptions, outputOf, textOf, tryGit } from './git.ts';
import { linkGitCryptKeys } from './git-crypt.ts';
import { GitIndex } from './git-index.ts';
import { LIST_CHANGES, parseFileChanges } from './git-output.ts';
import { looseTip, readIfPresent } from './layout.ts';
import { WorktreeNotes } from './notes.ts';
import { falselyModified, parseStatus, type StatusEntry } from './status.ts';

/** Where a worktree is or will be, and how git is run in it. */
export interface WorktreeLocation {
  repo: string;
  commonDir: string;
  path: string;
  /** Empty for a clean checkout, which is on no branch. */
  branch: string;
  notesFile: string;
  /** As `gitEnvironment` gives it. */
  env: NodeJS.ProcessEnv;
  /** Gives the sandbox's command line, for git's filters and merge drivers. Null without a sandbox. */
  confinement: ((driver: string) => string[]) | null;
  /** The repository's git settings as a confined process sees them, if they differ from its own. */
  confinedSettings?: string | undefined;
  /** Behind the allow-list, which holds for each submodule's address that has changed since `base`. */
  allowList?: { base: string | undefined; admits(host: string, port: number): boolean } | undefined;
}

/** A text that changes whenever the file is written, even with the same content. Null if there is no such file. */
export function stampOf(file: string): string | null {
  try {
    const { ino, mode, size, mtimeNs } = lstatSync(file, { bigint: true });
    return `${ino} ${mode} ${size} ${mtimeNs}`;
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return null;
    throw error;
  }
}

/** These would stop halfway at a read-only folder. */
const WRITES_FILES = /^(reset|restore|clean|merge|read-tree|checkout|checkout-index|submodule)$/;
/** These only warn of what they cannot read, which would then be left out of a commit. */
const READS_FILES = /^(status|add|update-index)$/;

type Options = Partial<Omit<GitOptions, 'cwd' | 'env'>>;

/**
 * A worktree, for the length of one job. An agent may have written anything in it, so git is told where its
 * own folder is, and is never asked to look into a nested repository, whose settings could name a command to run.
 */
export class Worktree {
  readonly notes: WorktreeNotes;
  readonly index: GitIndex;
  private gitConfig: Promise<GitConfig> | undefined;
  private drivers: string[] | undefined;

  constructor(
    readonly location: WorktreeLocation,
    readonly gitDir: string,
  ) {
    this.notes = new WorktreeNotes(location.notesFile);
    const indexFile = location.env.GIT_INDEX_FILE ?? join(gitDir, 'index');
    this.index = new GitIndex(indexFile, (args) => this.gitBytes(args));
  }

  get path(): string {
    return this.location.path;
  }

  get ref(): string {
    return `refs/heads/${this.location.branch}`;
  }

  private get gitOptions(): GitOptions {
    return { cwd: this.path, env: { ...this.location.env, GIT_DIR: this.gitDir, GIT_WORK_TREE: this.path } };
  }

  config(): Promise<GitConfig> {
    this.gitConfig ??= readConfig(this.gitOptions);
    return this.gitConfig;
  }

  async tryGit(args: string[], options: Options = {}): Promise<GitExit> {
    const { confinement } = this.location;
    if (!this.drivers) linkGitCryptKeys(this.location.repo, this.gitDir);
    this.drivers ??= confinement ? confinedDrivers(await this.config(), confinement) : [];
    const config = [...this.drivers, ...this.notes.gitSettings(), ...(options.config ?? [])];
    const run = (): Promise<GitExit> => tryGit(args, { ...options, ...this.gitOptions, config });
    const [command = ''] = args;
    // A clean checkout removes whatever has changed before git writes there.
    if (WRITES_FILES.test(command) && this.location.branch !== '') unlockTree(this.path);
    const exit = await run();
    const mayBeDenied = READS_FILES.test(command) && exit.stderr !== '';
    return mayBeDenied && unlockTree(this.path, { files: true }) ? run() : exit;
  }

  async git(args: string[], options?: Options): Promise<string> {
    return textOf(args, await this.tryGit(args, options));
  }

  async gitBytes(args: string[], options?: Options): Promise<Buffer> {
    return outputOf(args, await this.tryGit(args, options));
  }

  /** Null if git answers "no" or "none" by exit code 1. Any other failure is thrown. */
  async askGit(args: string[], options?: Options): Promise<string | null> {
    return answerOf(args, await this.tryGit(args, options));
  }

  async gitSucceeds(args: string[]): Promise<boolean> {
    return (await this.askGit(args)) !== null;
  }

  isAncestor(ancestor: string, commit: string): Promise<boolean> {
    return this.gitSucceeds(['merge-base', '--is-ancestor', ancestor, commit]);
  }

  async resolve(name: string): Promise<string | null> {
    const { code, stdout } = await this.tryGit(['rev-parse', '--quiet', '--verify', `${name}^{commit}`]);
    return code === 0 ? stdout.toString().trim() : null;
  }

  /** Null if the branch was deleted. */
  async tip(): Promise<string | null> {
    return looseTip(this.location.commonDir, this.location.branch) ?? this.resolve(this.ref);
  }

  async isOnBranch(): Promise<boolean> {
    if (readIfPresent(join(this.gitDir, 'HEAD')) === `ref: ${this.ref}\n`) return true;
    return (await this.tryGit(['symbolic-ref', '--quiet', 'HEAD'])).stdout.toString().trim() === this.ref;
  }

  async isAt(commit: string): Promise<boolean> {
    return (await this.isOnBranch()) && (await this.tip()) === commit;
  }

  async isCleanAt(commit: string): Promise<boolean> {
    return !this.isMerging && (await this.isAt(commit)) && (await this.uncommitted()).length === 0;
  }

  get isMerging(): boolean {
    return existsSync(join(this.gitDir, 'MERGE_HEAD'));
  }

  get mergeHead(): string | null {
    return readIfPresent(join(this.gitDir, 'MERGE_HEAD'))?.trim() ?? null;
  }

  private get sparsePatterns(): string {
    return join(this.gitDir, 'info', 'sparse-checkout');
  }

  /** Git gives a new worktree the patterns of a sparse checkout. Without them, it checks out every file. */
  forgetSparsePatterns(): void {
    rmSync(this.sparsePatterns, { force: true });
  }

  get hasReftable(): boolean {
    return existsSync(join(this.location.commonDir, 'reftable'));
  }

  /** The lines of HEAD's reflog, oldest first, as git's file has them: from which commit, to which, by whom and why. */
  async headLog(): Promise<string[]> {
    if (!this.hasReftable) return (readIfPresent(join(this.gitDir, 'logs', 'HEAD')) ?? '').split('\n').filter(Boolean);
    const args = ['log', '--walk-reflogs', '--no-show-signature', '--format=%H %gn%x09%gs', 'HEAD', '--'];
    // Git fails while HEAD is on a branch that has no commit, and there is then no log to go by.
    const moves = (await this.tryGit(args)).stdout.toString().split('\n').filter(Boolean).reverse();
    return moves.map((move, place) => `${(moves[place - 1] ?? move).split(' ')[0]} ${move}`);
  }

  stampOf(path: string): string | null {
    return stampOf(join(this.path, path));
  }

  /**
   * Clears the marks assume-unchanged and skip-worktree. They hide a file's changes from git, so checks could pass on
   * changes that no commit holds.
   */
  private async unmarkFiles(): Promise<void> {
    const entries = await this.index.specialEntries();
    if (!entries.some(({ mark }) => /[a-zS]/.test(mark))) return;
    const isSparse = existsSync(this.sparsePatterns) && isOn(await this.config(), 'core.sparsecheckout');
    const marks = { '--no-assume-unchanged': /[a-z]/, ...(!isSparse && { '--no-skip-worktree': /s/i }) };
    for (const [option, letters] of Object.entries(marks)) {
      const paths = entries.filter(({ mark }) => letters.test(mark)).map(({ rawPath }) => rawPath);
      if (paths.length > 0) await this.git(['update-index', option, '-z', '--stdin'], { input: rawInput(paths) });
    }
  }

  private async readStatus(options: string[]): Promise<{ all: StatusEntry[]; untouched: StatusEntry[] }> {
    await this.unmarkFiles();

    const args = [
      'status',
      '--porcelain=v2',
      '-z',
      '--no-renames',
      '--untracked-files=all',
      '--ignore-submodules=dirty',
    ];
    const all = parseStatus(await this.gitBytes([...args, ...options]));
    // What a merge has staged is a change, even if the file comes out the same.
    const suspects = this.isMerging ? all.filter(({ staged }) => staged === ' ') : all;
    return { all, untouched: await falselyModified(this.path, suspects, (args) => this.gitBytes(args)) };
  }

  /** The files that git takes for modified, though they are as it checked them out. */
  async falselyModified(): Promise<StatusEntry[]> {
    return (await this.readStatus([])).untouched.filter(({ staged }) => staged === ' ');
  }

  /** Without the files that only look modified. Those that a `git add -A` has staged are taken out of the index. */
  async status(options: string[] = []): Promise<StatusEntry[]> {
    const { all, untouched } = await this.readStatus(options);
    const lines = untouched.flatMap(({ staged, committed, bytes }) =>
      staged === ' ' ? [] : `${committed?.mode} ${committed?.id}\t${bytes.toString('latin1')}`,
    );
    if (lines.length > 0) await this.git(['update-index', '-z', '--index-info'], { input: rawInput(lines) });
    const leftOut = new Set(untouched);
    return all.filter((entry) => !leftOut.has(entry));
  }

  /**
   * Only an untracked or newly added file can be private. One that the branch has come to track, as through a merge, is
   * not. A submodule's pointer is private while it is held back.
   */
  isPrivate({ path, staged }: StatusEntry): boolean {
    if (this.notes.heldPointers.includes(path.replace(/\/$/, ''))) return true;
    return (staged === '?' || staged === 'A') && this.notes.isPrivate(path);
  }

  /** The changes that a commit would include. */
  async uncommitted(): Promise<StatusEntry[]> {
    return (await this.status()).filter((entry) => !this.isPrivate(entry));
  }

  /** A renamed file counts as deleted and added. */
  async changes(from: string, to: string): Promise<FileChange[]> {
    if (from === to) return [];
    return parseFileChanges(await this.git([...LIST_CHANGES, from, to]));
  }

  /** From each old path to its new one. */
  async renames(from: string, to: string): Promise<Map<string, string>> {
    const output = await this.git(['diff-tree', '-r', '-z', '--name-status', '-M', '--diff-filter=R', from, to]);
    return new Map([...output.matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0/g)].map(([, old = '', path = '']) => [old, path]));
  }

  /** Removes the locks of a git that was killed. Only for when no process of the run is alive. */
  clearLocks(): void {
    const own = ['index', 'HEAD', join('reftable', 'tables.list')].map((name) => join(this.gitDir, name));
    const locks = [...own, join(this.location.commonDir, this.ref)];
    for (const lock of locks) if (existsSync(`${lock}.lock`)) rmSync(`${lock}.lock`, { force: true });
  }
}

import { randomUUID } from 'node:crypto';
import {
  chmodSync,
  createWriteStream,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { sha256 } from '../../../hash.ts';
import type { Home } from '../../../home.ts';
import { git, gitEnvironment, tryGit } from '../../../workspace/git.ts';
import { looseTip } from '../../../workspace/layout.ts';
import { untrackedFiles } from '../../../workspace/setup/untracked.ts';
import { LineSplitter } from '../../processes/lines.ts';
import { existingCommits, type GitLocation, objectFormatOf, readBundle, writeBundle } from '../bundles.ts';
import type { GitSetup, PackedFile } from '../protocol.ts';

/** Requests a stream from the server, and passes it to `take`. */
export type Download = (take: (stream: Readable) => Promise<void>) => Promise<void>;

const SETTINGS_FILE = 'origin.config';
/**
 * How many of its commits the mirror names when it asks for a bundle: enough to share history with any active branch.
 */
const COMMITS_OFFERED = 50;

const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

function settingText([key, value]: [string, string]): string {
  const [section, ...rest] = key.split('.');
  const name = rest.pop();
  return `[${section}${rest.length > 0 ? ` ${quoted(rest.join('.'))}` : ''}]\n${name} = ${quoted(value)}\n`;
}

/**
 * A worker's copy of a repository on the server. Its checkout holds only the files of the setting `copy`, so that the
 * runner can use it as it would the user's own repository.
 */
export class Mirror {
  private readonly location: GitLocation;
  private readonly gitDir: string;

  static of(home: Home, repo: string, env: NodeJS.ProcessEnv): Mirror {
    const name = sha256(repo).slice(0, 16);
    return new Mirror(join(home.root, 'repositories', name), env);
  }

  constructor(
    readonly path: string,
    env: NodeJS.ProcessEnv,
  ) {
    this.gitDir = join(path, '.git');
    this.location = { cwd: path, env: { ...gitEnvironment(env), GIT_DIR: this.gitDir } };
  }

  /**
   * Creates the mirror if it is missing, and gives it the repository's settings and hooks. `base` shows the hash
   * format.
   */
  async applyGitSetup({ config, files }: GitSetup, base: string): Promise<void> {
    if (!existsSync(join(this.gitDir, SETTINGS_FILE))) {
      mkdirSync(this.path, { recursive: true, mode: 0o700 });
      await git(
        [
          'init',
          '--quiet',
          '--template=',
          '--initial-branch=countersign-mirror',
          `--object-format=${objectFormatOf(base)}`,
        ],
        this.location,
      );
      await git(['config', 'include.path', SETTINGS_FILE], this.location);
    }
    const had = ['hooks', 'info'].flatMap((folder) =>
      existsSync(join(this.gitDir, folder))
        ? readdirSync(join(this.gitDir, folder)).map((name) => `${folder}/${name}`)
        : [],
    );
    for (const path of had) {
      if (!files.some((file) => file.path === path)) rmSync(join(this.gitDir, path), { recursive: true });
    }
    const base64 = Buffer.from(config.map(settingText).join('')).toString('base64');
    for (const file of [...files, { path: SETTINGS_FILE, mode: 0o600, base64 }]) this.unpack(this.gitDir, file);
  }

  /** Gets those of the commits that are not here yet. */
  async fetchMissing(commits: string[], download: (has: string[]) => Download): Promise<void> {
    const here = await existingCommits(this.location, commits);
    if (commits.every((commit) => here.includes(commit))) return;
    const has = await this.commitsUnder('refs/received', '--sort=-committerdate', `--count=${COMMITS_OFFERED}`);
    await this.withBundle(async (file) => {
      await download(has)((stream) => pipeline(stream, createWriteStream(file, { mode: 0o600 })));
      await readBundle(this.location, file);
    });
    const input = (await existingCommits(this.location, commits)).map(
      (commit) => `update refs/received/${commit} ${commit}\n`,
    );
    await git(['update-ref', '--stdin'], { ...this.location, input: input.join('') });
  }

  /** Replaces the files that the patterns name with those of the user's checkout. */
  async updateCopiedFiles(patterns: string[], download: Download): Promise<void> {
    const received = new Set<string>();
    await download(async (stream) => {
      const lines = new LineSplitter(Number.POSITIVE_INFINITY, (line) => {
        const file: PackedFile = JSON.parse(line);
        this.unpack(this.path, file);
        received.add(file.path);
      });
      for await (const chunk of stream) lines.push(chunk);
    });
    const inside = patterns.filter((pattern) => resolve(this.path, pattern).startsWith(`${this.path}/`));
    for (const pattern of inside) {
      for (const path of await untrackedFiles(this.location, pattern))
        if (!received.has(path)) rmSync(join(this.path, path));
    }
  }

  /** Passes `send` a bundle of `commits`, without the history of `known`, which the server has. */
  async bundle(commits: string[], known: string[], send: (file: string) => Promise<void>): Promise<void> {
    await this.withBundle(async (file) => {
      await writeBundle(this.location, file, commits, await existingCommits(this.location, known));
      await send(file);
    });
  }

  async setBranch(branch: string, commit: string | null): Promise<void> {
    const ref = `refs/heads/${branch}`;
    await git(['update-ref', ...(commit ? [ref, commit] : ['-d', ref])], this.location);
  }

  /**
   * Lets agents use names such as `main`. That is only a convenience, so a clash with an older branch name is ignored.
   */
  async pointBranchesAt(commit: string, branches: string[]): Promise<void> {
    const moved = branches.filter((branch) => looseTip(this.gitDir, branch) !== commit);
    const input = moved.map((branch) => `update refs/heads/${branch} ${commit}\n`).join('');
    if (moved.length > 0) await tryGit(['update-ref', '--stdin'], { ...this.location, input });
  }

  /** The commits that the runner has set aside for the run. */
  keptFor(runId: string): Promise<string[]> {
    return this.commitsUnder(`refs/countersign/${runId}`);
  }

  /** Every bundle adds a pack file, and nothing else would run `git gc` here. */
  async collectGarbage(): Promise<void> {
    await git(['gc', '--auto', '--quiet'], { ...this.location, config: ['gc.auto=6700', 'gc.autoDetach=false'] });
  }

  private async commitsUnder(prefix: string, ...options: string[]): Promise<string[]> {
    const listing = await git(['for-each-ref', '--format=%(objectname)', ...options, prefix], this.location);
    return listing.split('\n').filter(Boolean);
  }

  private async withBundle(use: (file: string) => Promise<void>): Promise<void> {
    const file = join(this.gitDir, `${randomUUID()}.bundle`);
    await use(file).finally(() => rmSync(file, { force: true }));
  }

  /** Renamed into place, as other runs' steps are reading these files. */
  private unpack(folder: string, { path, mode, base64 }: PackedFile): void {
    const target = resolve(folder, path);
    if (!target.startsWith(`${folder}/`)) throw new Error(`The file ${path} lies outside its repository.`);
    // A file that looked new would have every clean checkout that holds a copy of it set up again.
    const found = statSync(target, { throwIfNoEntry: false });
    if (found?.isFile() && (found.mode & 0o777) === mode && readFileSync(target, 'base64') === base64) return;
    const draft = join(this.gitDir, `${randomUUID()}.draft`);
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(draft, base64, { encoding: 'base64', mode });
    chmodSync(draft, mode);
    renameSync(draft, target);
  }
}

import { createHash, randomUUID } from 'node:crypto';
import { createWriteStream, existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { Home } from '../../../home.ts';
import { git, gitEnvironment, tryGit } from '../../../workspace/git.ts';
import { looseTip } from '../../../workspace/layout.ts';
import { LineSplitter } from '../../processes/lines.ts';
import { objectFormatOf, type Place, present, readBundle, writeBundle } from '../bundles.ts';
import type { Furnishings, PackedFile } from '../protocol.ts';

/** Runs `take` on a stream from the control plane. */
export type Source = (take: (stream: Readable) => Promise<void>) => Promise<void>;

const SETTINGS_FILE = 'origin.config';
/** Enough to have something in common with any branch that is in use. */
const COMMITS_OFFERED = 50;

const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

function settingText([key, value]: [string, string]): string {
  const [section, ...rest] = key.split('.');
  const name = rest.pop();
  return `[${section}${rest.length > 0 ? ` ${quoted(rest.join('.'))}` : ''}]\n${name} = ${quoted(value)}\n`;
}

/**
 * A worker's stand-in for a repository of the control plane. Its checkout holds nothing but the files of the setting
 * `copy`, so the runner finds all it looks for where it would on one machine.
 */
export class Mirror {
  private readonly place: Place;
  private readonly gitDir: string;

  static of(home: Home, repo: string, env: NodeJS.ProcessEnv): Mirror {
    const name = createHash('sha256').update(repo).digest('hex').slice(0, 16);
    return new Mirror(join(home.root, 'repositories', name), env);
  }

  constructor(
    readonly path: string,
    env: NodeJS.ProcessEnv,
  ) {
    this.gitDir = join(path, '.git');
    this.place = { cwd: path, env: { ...gitEnvironment(env), GIT_DIR: this.gitDir } };
  }

  /** Makes the mirror if need be. `base` is any commit of the repository. */
  async furnish({ config, files }: Furnishings, base: string): Promise<void> {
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
        this.place,
      );
      await git(['config', 'include.path', SETTINGS_FILE], this.place);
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
  async obtain(commits: string[], source: (has: string[]) => Source): Promise<void> {
    const here = await present(this.place, commits);
    if (commits.every((commit) => here.includes(commit))) return;
    const has = await this.listed('refs/received', '--sort=-committerdate', `--count=${COMMITS_OFFERED}`);
    await this.withBundle(async (file) => {
      await source(has)((stream) => pipeline(stream, createWriteStream(file, { mode: 0o600 })));
      await readBundle(this.place, file);
    });
    const input = (await present(this.place, commits)).map((commit) => `update refs/received/${commit} ${commit}\n`);
    await git(['update-ref', '--stdin'], { ...this.place, input: input.join('') });
  }

  /** Makes the files that the patterns name those of the user's checkout. */
  async takeCopies(patterns: string[], source: Source): Promise<void> {
    const received = new Set<string>();
    await source(async (stream) => {
      const lines = new LineSplitter(Number.POSITIVE_INFINITY, (line) => {
        const file: PackedFile = JSON.parse(line);
        this.unpack(this.path, file);
        received.add(file.path);
      });
      for await (const chunk of stream) lines.push(chunk);
    });
    const inside = patterns.filter((pattern) => resolve(this.path, pattern).startsWith(`${this.path}/`));
    const specs = inside.flatMap((pattern) => [`:(literal)${pattern}`, `:(glob)${pattern}`]);
    const listed = specs.length > 0 ? await git(['ls-files', '-z', '--others', '--', ...specs], this.place) : '';
    for (const path of listed.split('\0')) if (path && !received.has(path)) rmSync(join(this.path, path));
  }

  /** Has `send` take a bundle of the commits, less the history of those that the control plane named. */
  async bundle(commits: string[], known: string[], send: (file: string) => Promise<void>): Promise<void> {
    await this.withBundle(async (file) => {
      await writeBundle(this.place, file, commits, await present(this.place, known));
      await send(file);
    });
  }

  async setBranch(branch: string, commit: string | null): Promise<void> {
    const ref = `refs/heads/${branch}`;
    await git(['update-ref', ...(commit ? [ref, commit] : ['-d', ref])], this.place);
  }

  /** A courtesy to agents, so a name that clashes with one the user had earlier is no failure. */
  async label(commit: string, branches: string[]): Promise<void> {
    const moved = branches.filter((branch) => looseTip(this.gitDir, branch) !== commit);
    const input = moved.map((branch) => `update refs/heads/${branch} ${commit}\n`).join('');
    if (moved.length > 0) await tryGit(['update-ref', '--stdin'], { ...this.place, input });
  }

  /** The commits that the runner has set aside for the run. */
  keptFor(runId: string): Promise<string[]> {
    return this.listed(`refs/countersign/${runId}`);
  }

  /** Every bundle leaves a pack, and nobody else runs git here. */
  async tidy(): Promise<void> {
    await git(['gc', '--auto', '--quiet'], { ...this.place, config: ['gc.auto=6700', 'gc.autoDetach=false'] });
  }

  private async listed(prefix: string, ...options: string[]): Promise<string[]> {
    const listing = await git(['for-each-ref', '--format=%(objectname)', ...options, prefix], this.place);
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
    const draft = join(this.gitDir, `${randomUUID()}.draft`);
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(draft, base64, { encoding: 'base64', mode });
    renameSync(draft, target);
  }
}

// What no commit of a run may hold: a known secret, or a file that forges refuse. This looks at files before they are
// staged, so that what it refuses is not even in the object store. `history-scan.ts` looks at commits that exist.

import {
  closeSync,
  constants,
  createReadStream,
  fstatSync,
  lstatSync,
  openSync,
  readFileSync,
  readlinkSync,
} from 'node:fs';
import { setImmediate as letOthersRun } from 'node:timers/promises';
import { pathOnDisk } from '../files/raw-paths.ts';
import { filtersOf, hasFilter } from '../filters.ts';
import { askGit, type GitOptions, git } from '../git.ts';
import { parseTree } from '../git-output.ts';
import type { StatusEntry } from '../status.ts';
import type { Worktree } from '../worktree.ts';

export interface Secret {
  /** Says which secret is meant, without giving it away. */
  name: string;
  value: string;
  /** What `value` is an encoded form of. */
  plain?: string;
}

export interface KnownSecrets {
  scrub(text: string): string;
  /** For text that has been put in lower case, as the name of a host is. */
  scrubLowerCase(text: string): string;
  findIn(bytes: Buffer): Secret[];
  /** Nothing that `findIn` finds is longer. */
  longestBytes: number;
}

/** GitHub refuses every push whose history holds a larger file. */
export const MAX_FILE_BYTES = 100 << 20;
const CHUNK_BYTES = 1 << 20;
const LISTED = 50;
const FILES_AT_A_TIME = 50;

/** Searches bytes that come in chunks, of which it keeps only the end of the last. */
export class SecretSearch {
  private readonly byValue = new Map<string, Secret>();
  private tail: Buffer = Buffer.alloc(0);

  constructor(private readonly secrets: KnownSecrets) {}

  get found(): Secret[] {
    return [...this.byValue.values()];
  }

  add(chunk: Buffer): void {
    const bytes = Buffer.concat([this.tail, chunk]);
    for (const secret of this.secrets.findIn(bytes)) this.byValue.set(secret.value, secret);
    this.tail = bytes.subarray(-this.secrets.longestBytes);
  }

  /** Follows no link, and waits on no pipe. */
  async addFile(path: string | Buffer): Promise<void> {
    const fd = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    if (fstatSync(fd).size > CHUNK_BYTES) {
      for await (const chunk of createReadStream(path, { fd, highWaterMark: CHUNK_BYTES })) this.add(chunk);
      return;
    }
    // A commit may have thousands of small files, and a stream for each would cost more than the search.
    try {
      this.add(readFileSync(fd));
    } finally {
      closeSync(fd);
    }
  }
}

/** Judges what is found against the commits that the work builds on: what they already hold is not the run's doing. */
export class Baseline {
  private readonly held = new Map<string, boolean>();

  constructor(
    private readonly repository: GitOptions,
    private readonly commits: string[],
  ) {}

  /** A sentence about the secrets that are new, if any is. */
  async objectionToSecrets(where: string, secrets: Secret[]): Promise<string | null> {
    const names = new Set<string>();
    for (const { name, value, plain } of secrets)
      if (!(await this.holds(value)) && !(plain && (await this.holds(plain)))) names.add(name);
    return names.size > 0 ? `${where} holds a secret: ${[...names].join(', ')}.` : null;
  }

  /** A sentence about a file over the limit, unless the repository already keeps it, here or under another name. */
  async objectionToSize(path: string, bytes: number): Promise<string | null> {
    for (const commit of this.commits) {
      const listing = await git(['ls-tree', '-r', '-l', '-z', commit], this.repository);
      const large = parseTree(listing).filter(({ size = 0 }) => size > MAX_FILE_BYTES);
      if (large.some((file) => file.size === bytes || file.path === path)) return null;
    }
    return `${path} is ${Math.ceil(bytes / (1 << 20))} MiB, and forges refuse a file over ${MAX_FILE_BYTES >> 20} MiB.`;
  }

  private async holds(value: string): Promise<boolean> {
    // Given no commit, git would search the checkout.
    const known = this.commits.length === 0 ? false : this.held.get(value);
    if (known !== undefined) return known;
    // The value goes by stdin, where `ps` does not show it.
    const args = ['grep', '--quiet', '--text', '--no-textconv', '--fixed-strings', '-f', '-', ...this.commits, '--'];
    const isHeld = (await askGit(args, { ...this.repository, input: `${value}\n` })) !== null;
    this.held.set(value, isHeld);
    return isHeld;
  }
}

export function listObjections(objections: string[]): string {
  const more = objections.length > LISTED ? [`And ${objections.length - LISTED} more.`] : [];
  return [...objections.slice(0, LISTED), ...more].join('\n');
}

/** The guard's refusal. Its message has a line for each file. */
export class WorkRefused extends Error {}

async function isTakenByLfs(worktree: Worktree, entry: StatusEntry): Promise<boolean> {
  return hasFilter(await worktree.config(), 'lfs') && (await filtersOf(worktree, [entry])).get(entry) === 'lfs';
}

async function objectionTo(
  worktree: Worktree,
  entry: StatusEntry,
  secrets: KnownSecrets,
  baseline: Baseline,
): Promise<string | null> {
  if (entry.unstaged === 'D' || (entry.staged === 'D' && entry.unstaged === ' ')) return null;
  const file = pathOnDisk(worktree.path, entry.bytes);
  const found = lstatSync(file, { throwIfNoEntry: false });
  if (found && found.size > MAX_FILE_BYTES && !(await isTakenByLfs(worktree, entry))) {
    const objection = await baseline.objectionToSize(entry.path, found.size);
    if (objection) return objection;
  }
  const search = new SecretSearch(secrets);
  search.add(Buffer.concat([entry.bytes, Buffer.of(0)]));
  if (found?.isSymbolicLink()) search.add(readlinkSync(file, 'buffer'));
  else if (found?.isFile()) await search.addFile(file);
  return baseline.objectionToSecrets(entry.path, search.found);
}

/** Throws `WorkRefused` if one of the changes may not be committed. It calls git only once it has found something. */
export async function guardChanges(
  worktree: Worktree,
  changes: StatusEntry[],
  { base, secrets }: { base: string; secrets: KnownSecrets },
): Promise<void> {
  const { repo, env } = worktree.location;
  const commits = [base, await worktree.tip(), worktree.mergeHead].filter((commit) => commit !== null);
  const baseline = new Baseline({ cwd: repo, env }, [...new Set(commits)]);
  const objections: string[] = [];
  for (const [place, entry] of changes.entries()) {
    if ((place + 1) % FILES_AT_A_TIME === 0) await letOthersRun();
    const objection = await objectionTo(worktree, entry, secrets, baseline);
    if (objection) objections.push(objection);
  }
  if (objections.length > 0) throw new WorkRefused(secrets.scrub(listObjections(objections)));
}

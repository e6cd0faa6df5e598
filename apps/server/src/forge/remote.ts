// Fetches from and pushes to a remote of a local repository, whatever hosts it. Git runs unconfined.

import { sha256 } from '../hash.ts';
import { isKnownAncestor } from '../workspace/ancestry.ts';
import { readConfig } from '../workspace/config.ts';
import { type GitExit, type GitOptions, git, gitEnvironment, tryGit } from '../workspace/git.ts';
import { commonDirOf } from '../workspace/layout.ts';
import { Locks } from '../workspace/locks.ts';
import { requireRepository } from '../workspace/missing-repository.ts';
import { mayHaveLfsObjects, pushLfsObjects } from './lfs.ts';
import { mergeRequestLink, TransferError, withoutLogins } from './remote-output.ts';

const TRANSFER_TIMEOUT_MS = 5 * 60_000;
const FETCH_FLAGS = ['--quiet', '--no-tags', '--no-prune', '--no-write-fetch-head', '--no-recurse-submodules'];
const PUSH_FLAGS = ['--porcelain', '--no-verify', '--no-follow-tags', '--recurse-submodules=no'];
/** Git's own verdict, and the remote's when another push arrives between the two. */
const OVERTAKEN = /^\[rejected\]|incorrect old value|reference already exists|cannot lock ref .* but expected/m;

/** Git has no terminal, so neither it nor ssh can ask there. These keep them from asking in a window instead. */
const NO_PROMPTS = { GIT_ASKPASS: '', SSH_ASKPASS: '', SSH_ASKPASS_REQUIRE: 'never', GCM_INTERACTIVE: 'never' };

const fetches = new Locks();

/** `pushed` is false if the remote branch has a commit that ours lacks. `link` is for opening a merge request. */
type PushOutcome = { pushed: true; link: string | null } | { pushed: false };

/** Gives the variables that add a login of Countersign's own to a transfer. */
type Login = (transfer: 'git' | 'lfs') => Promise<NodeJS.ProcessEnv>;

/** Every method may be repeated. A failed transfer throws a `TransferError`, which the caller must scrub of secrets. */
export class GitRemote {
  constructor(
    readonly name: string,
    readonly local: GitOptions,
    private readonly extras: { login?: Login; signal?: AbortSignal } = {},
  ) {}

  /** Fetches a branch into a ref of Countersign's own, and gives its tip. Null if the remote has no such branch. */
  fetch(branch: string): Promise<string | null> {
    // Named by a hash, so that the refs for the branches `a` and `a/b` never collide.
    const hash = sha256(`${this.name} ${branch}`);
    const ref = `refs/countersign/fetched/${hash.slice(0, 16)}`;
    const fetch = async (): Promise<string | null> => {
      const exit = await this.transfer('fetch', [...FETCH_FLAGS, '--refmap='], `+refs/heads/${branch}:${ref}`);
      if (exit.code === 0) return git(['rev-parse', '--verify', ref], this.local);
      if (/couldn't find remote ref|invalid refspec/i.test(exit.stderr)) return null;
      throw new TransferError(`${branch} could not be fetched from ${this.name}`, exit.stderr);
    };
    return fetches.exclusive(`${commonDirOf(this.local.cwd)} ${ref}`, fetch, this.extras.signal);
  }

  /** The address that a push goes to, without the credentials that it may hold. */
  async pushUrl(): Promise<string> {
    return withoutLogins(await git(['remote', 'get-url', '--push', '--', this.name], this.local));
  }

  /** Uploads the files of Git LFS that the commits up to `commit` add. `baseRef` is the branch that they are meant for. */
  async uploadLfsObjects(commit: string, baseRef: string | null): Promise<void> {
    if (!(await mayHaveLfsObjects(this.local, commit))) return;
    const trusted = baseRef === null ? null : await this.fetch(baseRef);
    const { code, stderr } = await pushLfsObjects(await this.optionsFor('lfs'), this.name, commit, trusted);
    if (code !== 0) throw new TransferError(`The files of Git LFS could not be uploaded to ${this.name}`, stderr);
  }

  /** Pushes without force, and without the pre-push hook, which is to be run confined before this. */
  async push(commit: string, branch: string): Promise<PushOutcome> {
    const { code, stdout, stderr } = await this.transfer('push', PUSH_FLAGS, `${commit}:refs/heads/${branch}`);
    if (code === 0) return { pushed: true, link: mergeRequestLink(stderr) };
    const words = `${/^!\t.*\t(.*)$/m.exec(stdout.toString())?.[1] ?? ''}\n${stderr}`;
    if (OVERTAKEN.test(words)) return { pushed: false };
    throw new TransferError(`${branch} could not be pushed to ${this.name}`, words);
  }

  /**
   * The commits from which `commit` goes on where the remote's history ends. Null if the remote has `commit` itself.
   * Its branch `baseRef` is fetched only if git's notes of its branches leave that in doubt.
   */
  async lastSharedWith(commit: string, baseRef: string | null): Promise<string[] | null> {
    const list = (...tips: string[]): Promise<string> =>
      git(['rev-list', '--boundary', commit, '--not', `--remotes=${this.name}`, ...tips, '--'], this.local);
    if ((await list()) === '') return null;
    const tip = baseRef === null ? null : await this.fetch(baseRef);
    const listing = await list(...(tip ? [tip] : []));
    return listing === '' ? null : (listing.match(/(?<=^-)\w+/gm) ?? []);
  }

  contains(commit: string, ancestor: string): Promise<boolean> {
    return isKnownAncestor(ancestor, commit, this.local);
  }

  private async transfer(command: 'fetch' | 'push', flags: string[], refspec: string): Promise<GitExit> {
    const options = { ...(await this.optionsFor('git')), timeoutMs: TRANSFER_TIMEOUT_MS };
    return tryGit([command, ...flags, '--', this.name, refspec], options);
  }

  private async optionsFor(transfer: 'git' | 'lfs'): Promise<GitOptions> {
    const { login, signal } = this.extras;
    return {
      ...this.local,
      signal,
      env: { ...this.local.env, ...NO_PROMPTS, LC_ALL: 'C', ...(await login?.(transfer)) },
    };
  }
}

/** A credential helper or ssh may read any variable, so git gets all that the user's own would. */
function asTheUser(repo: string, { COUNTERSIGN_TOKEN: _, ...env }: NodeJS.ProcessEnv): GitOptions {
  requireRepository(repo);
  return { cwd: repo, env: gitEnvironment(env) };
}

/**
 * Where a branch made from `baseRef` is pushed, with the user's own keys: to the remote that git would push that base
 * to, or else `origin`, or else the only one. `env` is the server's, and `signal` ends any transfer.
 */
export async function remoteForBranches(
  repo: string,
  baseRef: string | null,
  env: NodeJS.ProcessEnv,
  signal?: AbortSignal,
): Promise<GitRemote> {
  const local = asTheUser(repo, env);
  const config = await readConfig(local);
  const names = [...config.keys()].flatMap((key) => /^remote\.(.+)\.url$/.exec(key)?.[1] ?? []);
  const ofBase = (key: string): string | undefined =>
    baseRef === null ? undefined : config.get(`branch.${baseRef}.${key}`);
  const preferred = [ofBase('pushremote'), config.get('remote.pushdefault'), ofBase('remote'), 'origin'];
  const name = preferred.find((each) => each && names.includes(each)) ?? (names.length === 1 ? names[0] : undefined);
  if (name) return new GitRemote(name, local, { signal });
  throw new Error(
    names.length === 0
      ? `${repo} has no remote to push to. Add one with "git remote add origin".`
      : `${repo} has several remotes, and none is origin. Choose one with "git config remote.pushDefault".`,
  );
}

/**
 * The remote branch that the local `branch` follows, or else the one of its name on `remoteForBranches`. A topic branch
 * often follows `main` only to pull from it, so where the names differ, this goes where `git push` would, or throws.
 */
export async function upstreamOf(
  repo: string,
  branch: string,
  env: NodeJS.ProcessEnv,
  signal?: AbortSignal,
): Promise<{ remote: GitRemote; branch: string }> {
  const local = asTheUser(repo, env);
  const config = await readConfig(local);
  const name = config.get(`branch.${branch}.remote`);
  const followed = /^refs\/heads\/(.+)/.exec(config.get(`branch.${branch}.merge`) ?? '')?.[1];
  const ofItsName = async (): ReturnType<typeof upstreamOf> => ({
    remote: await remoteForBranches(repo, branch, env, signal),
    branch,
  });
  if (!name || !followed || !config.has(`remote.${name}.url`)) return ofItsName();
  const upstream = { remote: new GitRemote(name, local, { signal }), branch: followed };
  if (followed === branch) return upstream;

  const own = await ofItsName();
  const mode = config.get('push.default');
  if (own.remote.name !== name || mode === 'current' || mode === 'matching') return own;
  if (mode === 'upstream' || mode === 'tracking') return upstream;
  throw new Error(
    `The branch ${branch} follows ${name}/${followed}, which has another name, so it is not clear where merge.push should push it. For ${name}/${branch}, run "git branch --unset-upstream ${branch}". For ${name}/${followed}, run "git config push.default upstream".`,
  );
}

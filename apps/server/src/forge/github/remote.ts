import { createHash } from 'node:crypto';
import { allowedVariables, isForGit } from '../../execution/environment.ts';
import { readConfig } from '../../workspace/config.ts';
import { type GitExit, type GitOptions, git, gitEnvironment, tryGit } from '../../workspace/git.ts';
import { commonDirOf } from '../../workspace/layout.ts';
import { Locks } from '../../workspace/locks.ts';
import type { ForgeOptions } from '../forge.ts';
import { mayHaveLfsObjects, pushLfsObjects } from '../lfs.ts';
import { isOnSite, parseRemote, type RemoteAddress, siteOf } from './address.ts';
import type { GitHubToken } from './token.ts';

const TRANSFER_TIMEOUT_MS = 5 * 60_000;
const fetches = new Locks();

/** The git side of a repository on GitHub: the remote of a local repository that leads there. */
export class Remote {
  private constructor(
    readonly name: string,
    readonly address: RemoteAddress,
    private readonly local: GitOptions,
    readonly site: URL,
    private readonly token: GitHubToken,
  ) {}

  /** `origin`, or else the first remote on the API's host. */
  static async of(repo: string, { env, settings }: ForgeOptions, token: GitHubToken): Promise<Remote> {
    if (!commonDirOf(repo)) throw new Error(`The repository ${repo} no longer exists.`);
    const { apiUrl, tokenEnv } = settings();
    const site = siteOf(apiUrl);
    const local = {
      cwd: repo,
      env: gitEnvironment(allowedVariables(env, { passEnv: [], withheld: [tokenEnv] }, isForGit)),
    };
    const remotes = [...(await readConfig(local))].flatMap(([key, url]) => {
      const name = /^remote\.([^-].*)\.url$/.exec(key)?.[1];
      const address = name && parseRemote(url);
      return name && address ? [{ name, address }] : [];
    });
    const usable = remotes.filter(({ address }) => isOnSite(address, site));
    const chosen = usable.find(({ name }) => name === 'origin') ?? usable[0];
    if (chosen) return new Remote(chosen.name, chosen.address, local, site, token);
    const elsewhere = remotes[0]?.address.host;
    const advice = elsewhere
      ? `If ${elsewhere} is a GitHub Enterprise host, set github.apiUrl to its API.`
      : 'Add one with "git remote add origin".';
    throw new Error(`${repo} has no remote on ${site.hostname}. ${advice}`);
  }

  /** Fetches a branch into a ref of Countersign's own, and gives its tip. Null if the remote has no such branch. */
  fetch(branch: string): Promise<string | null> {
    // Named by a hash, so that the refs for the branches `a` and `a/b` never collide.
    const ref = `refs/countersign/fetched/${createHash('sha256').update(branch).digest('hex').slice(0, 16)}`;
    return fetches.exclusive(`${this.local.cwd} ${ref}`, async () => {
      const flags = [
        '--quiet',
        '--no-tags',
        '--no-prune',
        '--no-write-fetch-head',
        '--no-recurse-submodules',
        '--refmap=',
      ];
      const exit = await this.transfer(['fetch', ...flags, this.name, `+refs/heads/${branch}:${ref}`]);
      if (exit.code === 0) return git(['rev-parse', '--verify', ref], this.local);
      if (/couldn't find remote ref|invalid refspec/i.test(exit.stderr)) return null;
      throw new Error(`${branch} could not be fetched from ${this.name}: ${exit.stderr}`);
    });
  }

  /** The address that a push goes to, without the credentials that it may hold. */
  async pushUrl(): Promise<string> {
    const url = await git(['remote', 'get-url', '--push', this.name], this.local);
    return url.replace(/^(https?:\/\/)[^/]*@/i, '$1');
  }

  /** Uploads the files of Git LFS that the commits up to `commit` add. `baseRef` is the branch that they are meant for. */
  async uploadLfsObjects(commit: string, baseRef: string | null): Promise<void> {
    if (!(await mayHaveLfsObjects(this.local, commit))) return;
    const trusted = baseRef === null ? null : await this.fetch(baseRef);
    // Storage on the same host may take a login of its own, which a second header would spoil.
    const authorized = await this.authorized(`${this.site.href}${this.address.owner}`);
    const { code, stderr } = await pushLfsObjects(authorized, this.name, commit, trusted);
    if (code !== 0) throw new Error(`The files of Git LFS could not be uploaded to ${this.name}: ${stderr}`);
  }

  /**
   * Pushes without force, and without the pre-push hook, which is run confined before this.
   * Returns false if the remote branch has a commit that `commit` lacks.
   */
  async push(commit: string, branch: string): Promise<boolean> {
    const flags = ['--porcelain', '--no-verify', '--no-follow-tags', '--recurse-submodules=no'];
    const { code, stdout, stderr } = await this.transfer([
      'push',
      ...flags,
      this.name,
      `${commit}:refs/heads/${branch}`,
    ]);
    if (code === 0) return true;
    const verdict = /^!\t.*\t(.*)$/m.exec(stdout.toString())?.[1] ?? '';
    if (verdict.startsWith('[rejected]')) return false;
    throw new Error(`${branch} could not be pushed to ${this.name}: ${`${verdict}\n${stderr}`.trim()}`);
  }

  /**
   * The commit at which `head` now forks from the branch `into`, if someone has merged or rebased it so that this
   * replaces `base`. Otherwise null.
   */
  async laterBase(head: string, base: string, into: string): Promise<string | null> {
    const tip = await this.fetch(into);
    const fork = tip && (await tryGit(['merge-base', head, tip], this.local)).stdout.toString().trim();
    if (!fork || fork === base) return null;
    return (await this.contains(fork, base)) || !(await this.contains(head, base)) ? fork : null;
  }

  private async contains(commit: string, ancestor: string): Promise<boolean> {
    return (await tryGit(['merge-base', '--is-ancestor', ancestor, commit], this.local)).code === 0;
  }

  private async transfer(args: string[]): Promise<GitExit> {
    return tryGit(args, { ...(await this.authorized(this.site.href)), timeoutMs: TRANSFER_TIMEOUT_MS });
  }

  /** The token goes by the environment, where `ps` does not show it, and git sends it only to addresses under `url`. */
  private async authorized(url: string): Promise<GitOptions> {
    const credentials = Buffer.from(`x-access-token:${await this.token.get()}`).toString('base64');
    // An empty value drops headers from the user's settings, as GitHub refuses a request with two.
    const headers = ['', `Authorization: Basic ${credentials}`];
    const first = Number(this.local.env.GIT_CONFIG_COUNT) || 0;
    const env: NodeJS.ProcessEnv = { ...this.local.env, LC_ALL: 'C', GIT_CONFIG_COUNT: `${first + headers.length}` };
    for (const [index, header] of headers.entries()) {
      env[`GIT_CONFIG_KEY_${first + index}`] = `http.${url}.extraHeader`;
      env[`GIT_CONFIG_VALUE_${first + index}`] = header;
    }
    return { ...this.local, env };
  }
}

import { allowedVariables, isForGit } from '../../execution/environment.ts';
import { mergeBase } from '../../workspace/ancestry.ts';
import { readConfig } from '../../workspace/config.ts';
import { type GitOptions, git, gitEnvironment } from '../../workspace/git.ts';
import { splitList } from '../../workspace/git-output.ts';
import { requireRepository } from '../../workspace/missing-repository.ts';
import type { ForgeOptions } from '../forge.ts';
import { GitRemote } from '../remote.ts';
import { isOnSite, parseRemote, type RemoteAddress, siteOf } from './address.ts';
import type { GitHubToken } from './token.ts';

/** The token goes by the environment, where `ps` does not show it, and git sends it only to addresses under `url`. */
function tokenVariables({ env }: GitOptions, url: string, token: string): NodeJS.ProcessEnv {
  const credentials = Buffer.from(`x-access-token:${token}`).toString('base64');
  // An empty value drops headers from the user's settings, as GitHub refuses a request with two.
  const headers = ['', `Authorization: Basic ${credentials}`];
  const first = Number(env.GIT_CONFIG_COUNT) || 0;
  const variables: NodeJS.ProcessEnv = { GIT_CONFIG_COUNT: `${first + headers.length}` };
  for (const [index, header] of headers.entries()) {
    variables[`GIT_CONFIG_KEY_${first + index}`] = `http.${url}.extraHeader`;
    variables[`GIT_CONFIG_VALUE_${first + index}`] = header;
  }
  return variables;
}

/** The paths that a pull request changes. */
export interface BranchChanges {
  all: string[];
  inLastCommit: string[];
}

/** The git side of a repository on GitHub: the remote of a local repository that leads there. */
export class Remote extends GitRemote {
  private constructor(
    name: string,
    readonly address: RemoteAddress,
    local: GitOptions,
    readonly site: URL,
    token: GitHubToken,
    signal?: AbortSignal,
  ) {
    // LFS storage on the same host may take a login of its own, which a second header would spoil.
    const urls = { git: site.href, lfs: `${site.href}${address.owner}` };
    super(name, local, { login: async (transfer) => tokenVariables(local, urls[transfer], await token.get()), signal });
  }

  /** `origin`, or else the first remote on the API's host. */
  static async of(
    repo: string,
    { env, settings }: ForgeOptions,
    token: GitHubToken,
    signal?: AbortSignal,
  ): Promise<Remote> {
    requireRepository(repo);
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
    if (chosen) return new Remote(chosen.name, chosen.address, local, site, token, signal);
    const elsewhere = remotes[0]?.address.host;
    const advice = elsewhere
      ? `If ${elsewhere} is a GitHub Enterprise host, set github.apiUrl to its API.`
      : 'Add one with "git remote add origin".';
    throw new Error(`${repo} has no remote on ${site.hostname}. ${advice}`);
  }

  /**
   * The commit at which `head` now forks from the branch `into`, if someone has merged or rebased it so that this
   * replaces `base`. Otherwise null.
   */
  async laterBase(head: string, base: string, into: string): Promise<string | null> {
    const tip = await this.fetch(into);
    const fork = tip && (await mergeBase(head, [tip], this.local));
    if (!fork || fork === base) return null;
    return (await this.contains(fork, base)) || !(await this.contains(head, base)) ? fork : null;
  }

  /** Since `head` left the branch `into`, as that is now. A renamed file has its new name. */
  async changesOf(head: string, into: string): Promise<BranchChanges> {
    const tip = await this.fetch(into);
    const fork = tip && (await mergeBase(head, [tip], this.local));
    if (!fork || fork === head) return { all: [], inLastCommit: [] };
    const changedSince = async (from: string): Promise<string[]> =>
      splitList(await git(['diff-tree', '-r', '-z', '-M', '--name-only', from, head, '--'], this.local));
    const all = await changedSince(fork);
    const last = new Set(await changedSince(`${head}^`));
    return { all, inLastCommit: all.filter((path) => last.has(path)) };
  }
}

import { execFile } from 'node:child_process';
import { homedir } from 'node:os';
import { promisify } from 'node:util';
import type { ForgeOptions } from '../forge.ts';
import { siteOf } from './address.ts';

const GH_TIMEOUT_MS = 15_000;
const VALID_HEADER_VALUE = /^[\x21-\x7e]+$/;

/** The token of `github.tokenEnv`, or else the one that the GitHub CLI holds for the host. */
export class GitHubToken {
  private fromGh: { host: string; token: string } | null = null;

  constructor(private readonly forgeOptions: ForgeOptions) {}

  async get(): Promise<string> {
    const { tokenEnv, apiUrl } = this.forgeOptions.settings();
    const token = this.forgeOptions.env[tokenEnv]?.trim() || (await this.askGh(siteOf(apiUrl).host, tokenEnv));
    // The error that fetch gives for a bad header would quote it.
    if (!VALID_HEADER_VALUE.test(token)) throw new Error('The GitHub token holds a space or another stray character.');
    return token;
  }

  /** Called when GitHub refuses the token, so that a new `gh auth login` takes effect without a restart. */
  forget(): void {
    this.fromGh = null;
  }

  private async askGh(host: string, tokenEnv: string): Promise<string> {
    if (this.fromGh?.host === host) return this.fromGh.token;
    const options = { env: this.forgeOptions.env, cwd: homedir(), timeout: GH_TIMEOUT_MS };
    const token = await promisify(execFile)('gh', ['auth', 'token', '--hostname', host], options).then(
      ({ stdout }) => stdout.trim(),
      // Whether gh is missing or signed out, the cure is the same.
      () => '',
    );
    if (!token)
      throw new Error(
        `There is no GitHub token. Start the server with ${tokenEnv} set, or run "gh auth login --hostname ${host}".`,
      );
    this.fromGh = { host, token };
    return token;
  }
}

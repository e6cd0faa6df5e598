import { type GitOptions, tryGit } from '../git.ts';
import { parseStatus } from '../status.ts';

export interface CheckoutState {
  /** Null on a detached HEAD. */
  branch: string | null;
  /** As of the user's last fetch. */
  upstream: { name: string; ahead: number; behind: number } | null;
  /** Changed and untracked paths. An untracked folder is one path. */
  uncommitted: string[];
}

/** A submission waits for the answer, and needs none. */
const TIMEOUT_MS = 2000;

/** Takes no lock, so the user's own git is never in its way. */
export async function readCheckoutState(options: GitOptions): Promise<CheckoutState | null> {
  const { code, stdout } = await tryGit(
    ['status', '--porcelain=v2', '--branch', '--ahead-behind', '-z', '--no-renames', '--ignore-submodules=dirty'],
    { ...options, env: { ...options.env, GIT_OPTIONAL_LOCKS: '0' }, timeoutMs: TIMEOUT_MS },
  );
  if (code !== 0) return null;
  const entries = stdout
    .toString()
    .split('\0')
    .map((entry) => entry.split(' '));
  const header = (key: string): string[] =>
    entries.find(([mark, name]) => mark === '#' && name === key)?.slice(2) ?? [];
  const [branch = '(detached)'] = header('branch.head');
  const [name] = header('branch.upstream');
  const [ahead = 0, behind = 0] = header('branch.ab').map((count) => Math.abs(Number(count)));
  return {
    branch: branch === '(detached)' ? null : branch,
    upstream: name === undefined ? null : { name, ahead, behind },
    uncommitted: parseStatus(stdout).map(({ path }) => path),
  };
}

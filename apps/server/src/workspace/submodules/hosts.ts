// Submodules are fetched outside the sandbox. An address that an agent has written would carry data past the allow-list.
import { canonicalHost } from '@countersign/shared';
import type { Worktree } from '../worktree.ts';

const PORTS: Record<string, number> = { https: 443, http: 80, ssh: 22, git: 9418 };

// These take only plain spellings, which git, curl and ssh cannot read as another host.
const WITH_SCHEME = /^(https?|ssh|git):\/\/(?:[\w.-]+@)?([\w.-]+)(?::(\d{1,5}))?\//;
const LIKE_SCP = /^(?:[\w.-]+@)?([\w.-]+):(?!\/\/|:)[\w./~-]+$/;
/** A folder, or a repository beside the project's own. With more `..`, a relative address can name any host. */
const NAMES_NO_HOST = /^(\/|\.\.?\/(?!.*\.\.))/s;

export const ADDRESS_REFUSED = 'its address was changed in this run, and the allow-list does not have its host';

type Declared = [name: string, address: string][];

async function addressesIn(worktree: Worktree, source: string[]): Promise<Declared> {
  const { stdout } = await worktree.tryGit(['config', '--list', '-z', ...source]);
  const settings = stdout.toString().matchAll(/submodule\.([^\0\n]*)\.url\n([^\0]*)\0/g);
  return [...settings].map(([, name = '', address = '']) => [name, address]);
}

const inCommit = (commit: string): string[] => ['--blob', `${commit}:.gitmodules`];

function serverOf(address: string): { host: string; port: number } | null {
  const [, scheme = 'ssh', name = LIKE_SCP.exec(address)?.[1], port] = WITH_SCHEME.exec(address) ?? [];
  const host = name && canonicalHost(name);
  return host ? { host, port: Number(port ?? PORTS[scheme]) } : null;
}

/**
 * The names of the submodules that may not be fetched as `commit` declares them, or else as the worktree's own file
 * does. An address is the user's if the base, what is being merged or the user's checkout has it.
 */
export async function refusedSubmodules(worktree: Worktree, commit?: string): Promise<string[]> {
  const { allowList } = worktree.location;
  if (!allowList) return [];
  const trusted = [allowList.base ?? [], 'MERGE_HEAD', 'main-worktree/HEAD'].flat();
  const known = (await Promise.all(trusted.map((each) => addressesIn(worktree, inCommit(each))))).flat();
  const mayFetch = (address: string): boolean => {
    if (NAMES_NO_HOST.test(address) || known.some(([, usersAddress]) => usersAddress === address)) return true;
    const server = serverOf(address);
    return server !== null && allowList.admits(server.host, server.port);
  };
  const declared = await addressesIn(worktree, commit ? inCommit(commit) : ['--file', '.gitmodules']);
  // In the worktree, git prefers an address that the user's settings remember.
  const settings = await worktree.config();
  return declared
    .filter(([name, address]) => (commit || !settings.has(`submodule.${name}.url`)) && !mayFetch(address))
    .map(([name]) => name);
}

import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Home } from '../../home.ts';
import { linkedWorktrees } from '../../workspace/layout.ts';
import type { Variables } from '../environment.ts';
import type { Surroundings } from '../executor.ts';
import type { NetworkView } from '../network/network-view.ts';
import type { AgentNetwork } from '../network/step-network.ts';
import { RepositoryCaches } from './caches.ts';
import { findGitFiles, type GitFiles } from './git-files.ts';
import { expandHome, isWithin, isWithinAny, realPath, userFolders } from './paths.ts';

/** The part of the sandbox that is the same for every process of a job. Paths have their links resolved. */
export interface SandboxLayout {
  bubblewrap: string;
  commonDir: string;
  /** The user's checkouts of the repository, linked worktrees included. */
  checkouts: string[];
  /** Countersign's own homes, of which no setting shows anything. */
  homes: string[];
  /** The folders in which the machine's agents keep their logins. */
  agentFolders: string[];
  /** The setting `expose`. */
  exposed: string[];
  /** `passEnv` names TMPDIR. */
  passesTmpdir: boolean;
  /** The server's whole environment, which says where the user keeps things. */
  serverEnv: NodeJS.ProcessEnv;
  caches: RepositoryCaches;
  gitFiles: GitFiles;
  /** Gives the network of a process with this environment. Null without an allow-list. */
  network: ((env: Variables, agent?: AgentNetwork) => NetworkView) | null;
}

export interface LayoutOptions {
  bubblewrap: string;
  home: Home;
  commonDir: string;
  checkouts: string[];
  surroundings: Pick<Surroundings, 'expose' | 'agentFolders' | 'passEnv'>;
  env: NodeJS.ProcessEnv;
  gitEnv: NodeJS.ProcessEnv;
  network: SandboxLayout['network'];
}

export async function openSandboxLayout(options: LayoutOptions): Promise<SandboxLayout> {
  const { bubblewrap, home, commonDir, surroundings, env } = options;
  // They differ when the step runs in another home than the user's, as an agent test does.
  const homes = [...new Set([home.root, Home.from(env).root].filter(existsSync).map(realPath))];
  // A repository can have thousands of runs, whose worktrees need not be looked up.
  const runs = new Set(existsSync(home.worktrees) ? readdirSync(home.worktrees) : []);
  // A worker has a git folder of its own, and may share its machine with the user's.
  const gitFolders = new Set([commonDir, ...options.checkouts.map((path) => join(path, '.git'))]);
  const linked = [...gitFolders].flatMap((folder) => linkedWorktrees(folder, (name) => !runs.has(name)));
  const checkouts = [...options.checkouts, ...linked]
    .map(realPath)
    .filter((path) => !isWithinAny(path, homes) && existsSync(path));
  const expand = (paths: string[] = []): string[] => paths.map((path) => expandHome(path, userFolders(env).home));
  const caches = RepositoryCaches.open(home, commonDir, bubblewrap);
  const exposed = expand(surroundings.expose).filter((path) => !isWithinAny(realPath(path), homes));
  const ssh = join(userFolders(env).home, '.ssh');
  const hasSshKeys =
    surroundings.passEnv.includes('SSH_AUTH_SOCK') ||
    exposed.some((path) => isWithin(path, ssh) || isWithin(ssh, path));
  return {
    bubblewrap,
    commonDir,
    checkouts: [...new Set(checkouts)],
    homes,
    agentFolders: expand(surroundings.agentFolders),
    exposed,
    passesTmpdir: surroundings.passEnv.includes('TMPDIR'),
    serverEnv: env,
    caches,
    network: options.network,
    gitFiles: await findGitFiles(commonDir, options.gitEnv, caches, { hasSshKeys }),
  };
}

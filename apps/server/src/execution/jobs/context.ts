import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '../../home.ts';
import { gitEnvironment } from '../../workspace/git.ts';
import { requireRepository } from '../../workspace/missing-repository.ts';
import { userCheckouts } from '../../workspace/setup/user-checkout.ts';
import type { WorktreeLocation } from '../../workspace/worktree.ts';
import { allowedVariables, isForGit, type Variables } from '../environment.ts';
import type { Surroundings } from '../executor.ts';
import { closedNetwork } from '../network/network-view.ts';
import type { StepNetwork } from '../network/step-network.ts';
import { MARKER_VARIABLE } from '../processes/end-processes.ts';
import { requireBubblewrap } from '../sandbox/availability.ts';
import type { CacheLayer, CacheUser, RepositoryCaches } from '../sandbox/caches.ts';
import { confinement, type Grants } from '../sandbox/confinement.ts';
import { driverConfinement } from '../sandbox/git-drivers.ts';
import { openSandboxLayout, type SandboxLayout } from '../sandbox/layout.ts';

/** The worktree that a job works in, and the sandbox that its processes run in. */
export interface JobContext {
  location: WorktreeLocation;
  isConfined: boolean;
  /** The package caches that processes get. Null for the user's own. */
  caches: RepositoryCaches | null;
  /** The command line to put before `command`. Empty without a sandbox. */
  confine(command: string[], env: Variables, grants?: Grants): string[];
  /** The user's own checkouts of the repository, to which nothing in a process's environment may lead. */
  userCheckouts: string[];
  /** In the merge queue, the commit that the work is merged onto. It may be newer than the run's base. */
  landsOn?: string;
  /** The same for a clean checkout. */
  inCheckout(paths: WorktreePaths): JobContext;
}

interface WorktreePaths {
  path: string;
  /** What the sandbox shows as /tmp. */
  tmp: string;
  cacheLayer?: CacheLayer;
  notesFile: string;
}

export interface JobContextOptions {
  home: Home;
  runId: string;
  repo: string;
  origin?: string;
  branch: string;
  base?: string;
  marker: string;
  env: NodeJS.ProcessEnv;
  surroundings: Omit<Surroundings, 'heartbeatMs'>;
  /** The way out through the allow-list. Where the list is on and this is not given, there is no way out. */
  stepNetwork?: StepNetwork | null;
}

function networkOf({ surroundings, stepNetwork }: JobContextOptions): SandboxLayout['network'] {
  if (!surroundings.network) return null;
  return (env, agent) => stepNetwork?.viewFor(env, agent) ?? closedNetwork();
}

export const temporaryFolder = (home: Home, runId: string): string => join(home.steps(runId), '.tmp');

export async function openJobContext(options: JobContextOptions): Promise<JobContext> {
  const { home, runId, repo, origin = repo, marker, env, surroundings } = options;
  const found = requireRepository(repo);
  const paths = {
    path: home.worktree(runId),
    tmp: temporaryFolder(home, runId),
    notesFile: home.worktreeNotes(runId),
  };
  const bubblewrap = await requireBubblewrap(surroundings, env);
  const commonDir = realpathSync(found);
  const checkouts = userCheckouts(origin);
  const gitVariables = allowedVariables(env, surroundings, isForGit);
  const gitEnv = { ...gitEnvironment(gitVariables), [MARKER_VARIABLE]: marker };
  const network = networkOf(options);
  const admits = (host: string, port: number): boolean => options.stepNetwork?.admits(host, port) ?? false;
  const allowList = network ? { base: options.base, admits } : undefined;
  const layout = bubblewrap
    ? await openSandboxLayout({ ...options, bubblewrap, commonDir, checkouts, gitEnv, network })
    : null;

  const contextAt = ({ path, notesFile, ...folders }: WorktreePaths, branch: string, caches: CacheUser): JobContext => {
    const workspace = { worktree: path, ...folders, caches };
    return {
      location: {
        repo,
        commonDir,
        path,
        branch,
        notesFile,
        env: gitEnv,
        confinement: layout && ((driver) => driverConfinement(layout, workspace, driver, gitVariables)),
        confinedSettings: layout?.gitFiles.replaced.get(join(commonDir, 'config')),
        allowList,
      },
      isConfined: layout !== null,
      caches: layout?.caches ?? null,
      confine: (command, variables, grants) =>
        layout ? confinement(layout, workspace, command, variables, grants) : [],
      userCheckouts: checkouts,
      inCheckout: (checkout) => contextAt(checkout, '', 'checks'),
    };
  };
  return contextAt(paths, options.branch, 'writers');
}

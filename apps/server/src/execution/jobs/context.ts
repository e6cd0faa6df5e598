import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { Home } from '../../home.ts';
import { missingRepository } from '../../workspace/checkout.ts';
import { gitEnvironment } from '../../workspace/git.ts';
import { commonDirOf } from '../../workspace/layout.ts';
import { userCheckouts } from '../../workspace/user-checkout.ts';
import type { WorktreeLocation } from '../../workspace/worktree.ts';
import { allowedVariables, isForGit, type Variables } from '../environment.ts';
import { findExecutable } from '../executables.ts';
import type { Surroundings } from '../executor.ts';
import { MARKER_VARIABLE } from '../processes/end-processes.ts';
import { requireBubblewrap } from '../sandbox/availability.ts';
import { confinement, type Grants, type SandboxLayout } from '../sandbox.ts';

/** The worktree that a job works in, and the sandbox that its processes run in. */
export interface JobContext {
  location: WorktreeLocation;
  isConfined: boolean;
  /** The command line to put before `command`. Empty without a sandbox. */
  confine(command: string[], env: Variables, grants?: Grants): string[];
  /** The user's own checkouts of the repository, to which nothing in a process's environment may lead. */
  userCheckouts: string[];
  /** The same for a clean checkout. */
  inCheckout(paths: WorktreePaths): JobContext;
}

interface WorktreePaths {
  path: string;
  /** What the sandbox shows as /tmp. */
  tmp: string;
  notesFile: string;
}

export interface JobContextOptions {
  home: Home;
  runId: string;
  repo: string;
  origin?: string;
  branch: string;
  marker: string;
  env: NodeJS.ProcessEnv;
  surroundings: Omit<Surroundings, 'heartbeatMs'>;
}

export const temporaryFolder = (home: Home, runId: string): string => join(home.steps(runId), '.tmp');

export async function openJobContext(options: JobContextOptions): Promise<JobContext> {
  const { home, runId, repo } = options;
  const found = commonDirOf(repo);
  if (!found || !existsSync(found)) throw missingRepository(repo);
  const paths = {
    path: home.worktree(runId),
    tmp: temporaryFolder(home, runId),
    notesFile: join(home.runner, 'worktrees', `${runId}.json`),
  };
  return contextAt(
    options,
    realpathSync(found),
    await requireBubblewrap(options.surroundings.sandbox, options.env),
    paths,
  );
}

function contextAt(
  options: JobContextOptions,
  commonDir: string,
  bubblewrap: string | null,
  { path, tmp, notesFile }: WorktreePaths,
): JobContext {
  const { home, repo, origin = repo, branch, marker, env, surroundings } = options;
  // Both are hidden. They differ when the step runs in another home than the user's, as an agent test does.
  const homes = [home.root, Home.from(env).root].filter(existsSync).map((root) => realpathSync(root));
  const layout: SandboxLayout | null = bubblewrap
    ? { bubblewrap, worktree: path, repo, commonDir, hidden: [...new Set(homes)], tmp }
    : null;

  const gitVariables = allowedVariables(env, surroundings, isForGit);
  const driverGrants = (): Grants => ({
    writable: findExecutable('git-lfs', env.PATH) ? [join(commonDir, 'lfs')] : [],
  });
  return {
    location: {
      repo,
      commonDir,
      path,
      branch,
      notesFile,
      env: { ...gitEnvironment(gitVariables), [MARKER_VARIABLE]: marker },
      confinement: layout && (() => confinement(layout, [], gitVariables, driverGrants())),
    },
    isConfined: layout !== null,
    confine: (command, variables, grants) => (layout ? confinement(layout, command, variables, grants) : []),
    userCheckouts: userCheckouts(origin),
    inCheckout: (paths) => contextAt({ ...options, branch: '' }, commonDir, bubblewrap, paths),
  };
}

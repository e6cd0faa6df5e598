import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { Home } from '../../home.ts';
import { missingRepository, SetupFailure } from '../../workspace/checkout.ts';
import { gitEnvironment } from '../../workspace/git.ts';
import { commonDirOf } from '../../workspace/layout.ts';
import type { WorktreeLocation } from '../../workspace/worktree.ts';
import { allowedVariables, isForGit, type Variables } from '../environment.ts';
import { findExecutable } from '../executables.ts';
import type { Surroundings } from '../executor.ts';
import { MARKER_VARIABLE } from '../processes/end-processes.ts';
import { confinement, type Grants, type SandboxLayout, sandboxSupport } from '../sandbox.ts';

/** Where a step works, and under what confinement. */
export interface JobContext {
  location: WorktreeLocation;
  isConfined: boolean;
  /** The command line to put before `command`. Empty without a sandbox. */
  confine(command: string[], env: Variables, grants?: Grants): string[];
  /** The like of it for a merge commit, beside the run's worktree and on a branch of its own. */
  forMerge(): JobContext;
}

export interface JobContextOptions {
  home: Home;
  runId: string;
  repo: string;
  branch: string;
  marker: string;
  env: NodeJS.ProcessEnv;
  surroundings: Omit<Surroundings, 'heartbeatMs'>;
}

export const temporaryFolder = (home: Home, runId: string): string => join(home.steps(runId), '.tmp');

async function bubblewrapFor({ surroundings, env }: JobContextOptions): Promise<string | null> {
  if (surroundings.sandbox === 'off') return null;
  const support = await sandboxSupport(env.PATH);
  if ('bubblewrap' in support) return support.bubblewrap;
  if (surroundings.sandbox === 'auto') return null;
  throw new SetupFailure(
    `The setting "sandbox" is "required", but ${support.problem}. Install or repair bubblewrap, or change the setting.`,
  );
}

export async function openJobContext(options: JobContextOptions): Promise<JobContext> {
  const { repo } = options;
  const found = commonDirOf(repo);
  if (!found || !existsSync(found)) throw missingRepository(repo);
  return contextAt(options, realpathSync(found), await bubblewrapFor(options), '');
}

function contextAt(
  options: JobContextOptions,
  commonDir: string,
  bubblewrap: string | null,
  suffix: string,
): JobContext {
  const { home, runId, repo, marker, env, surroundings } = options;
  const path = `${home.worktree(runId)}${suffix}`;
  // The two differ for a step that works in a temporary home.
  const homes = [home.root, Home.from(env).root].filter(existsSync).map((root) => realpathSync(root));
  const layout: SandboxLayout | null = bubblewrap
    ? { bubblewrap, worktree: path, repo, commonDir, hidden: [...new Set(homes)], tmp: temporaryFolder(home, runId) }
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
      branch: `${options.branch}${suffix}`,
      notesFile: join(home.runner, 'worktrees', `${runId}${suffix}.json`),
      env: { ...gitEnvironment(gitVariables), [MARKER_VARIABLE]: marker },
      confinement: layout && (() => confinement(layout, [], gitVariables, driverGrants())),
    },
    isConfined: layout !== null,
    confine: (command, variables, grants) => (layout ? confinement(layout, command, variables, grants) : []),
    forMerge: () => contextAt(options, commonDir, bubblewrap, '-merge'),
  };
}

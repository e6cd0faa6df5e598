import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { Home } from '../../home.ts';
import { missingRepository, SetupFailure } from '../../workspace/checkout.ts';
import { gitEnvironment } from '../../workspace/git.ts';
import { commonDirOf } from '../../workspace/layout.ts';
import type { Site } from '../../workspace/worktree.ts';
import { allowedVariables, isForGit, type Variables } from '../environment.ts';
import { findExecutable } from '../executables.ts';
import type { Surroundings } from '../executor.ts';
import { MARKER_VARIABLE } from '../processes/sweep.ts';
import { confinement, type Enclosure, type Grants, sandboxSupport } from '../sandbox.ts';

/** Where a step works, and under what confinement. */
export interface Bench {
  site: Site;
  isConfined: boolean;
  /** The command line to put before `command`. Empty without a sandbox. */
  confine(command: string[], env: Variables, grants?: Grants): string[];
  /** The like of it for a merge commit, beside the run's worktree and on a branch of its own. */
  scratch(): Bench;
}

export interface BenchOrder {
  home: Home;
  runId: string;
  repo: string;
  branch: string;
  marker: string;
  env: NodeJS.ProcessEnv;
  surroundings: Omit<Surroundings, 'heartbeatMs'>;
}

export const temporaryFolder = (home: Home, runId: string): string => join(home.steps(runId), '.tmp');

async function bubblewrapFor({ surroundings, env }: BenchOrder): Promise<string | null> {
  if (surroundings.sandbox === 'off') return null;
  const support = await sandboxSupport(env.PATH);
  if ('bubblewrap' in support) return support.bubblewrap;
  if (surroundings.sandbox === 'auto') return null;
  throw new SetupFailure(
    `The setting "sandbox" is "required", but ${support.problem}. Install or repair bubblewrap, or change the setting.`,
  );
}

export async function openBench(order: BenchOrder): Promise<Bench> {
  const { repo } = order;
  const found = commonDirOf(repo);
  if (!found || !existsSync(found)) throw missingRepository(repo);
  return benchAt(order, realpathSync(found), await bubblewrapFor(order), '');
}

function benchAt(order: BenchOrder, commonDir: string, bubblewrap: string | null, suffix: string): Bench {
  const { home, runId, repo, marker, env, surroundings } = order;
  const path = `${home.worktree(runId)}${suffix}`;
  // The two differ for a step that works in a temporary home.
  const homes = [home.root, Home.from(env).root].filter(existsSync).map((root) => realpathSync(root));
  const enclosure: Enclosure | null = bubblewrap
    ? { bubblewrap, worktree: path, repo, commonDir, hidden: [...new Set(homes)], tmp: temporaryFolder(home, runId) }
    : null;

  const gitVariables = allowedVariables(env, surroundings, isForGit);
  const driverGrants = (): Grants => ({
    writable: findExecutable('git-lfs', env.PATH) ? [join(commonDir, 'lfs')] : [],
  });
  return {
    site: {
      repo,
      commonDir,
      path,
      branch: `${order.branch}${suffix}`,
      notesFile: join(home.runner, 'worktrees', `${runId}${suffix}.json`),
      env: { ...gitEnvironment(gitVariables), [MARKER_VARIABLE]: marker },
      confinement: enclosure && (() => confinement(enclosure, [], gitVariables, driverGrants())),
    },
    isConfined: enclosure !== null,
    confine: (command, variables, grants) => (enclosure ? confinement(enclosure, command, variables, grants) : []),
    scratch: () => benchAt(order, commonDir, bubblewrap, '-merge'),
  };
}

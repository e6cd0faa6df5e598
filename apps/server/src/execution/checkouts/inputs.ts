// Keys for what shapes a clean checkout. What was made for one key is never used under another.

import { statSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '../../hash.ts';
import { filesToCopy } from '../../workspace/setup/copied-files.ts';
import { splitSetup } from '../../workspace/setup/install-commands.ts';
import { installInputs } from '../../workspace/setup/install-inputs.ts';
import type { Worktree } from '../../workspace/worktree.ts';
import { allowedVariables } from '../environment.ts';
import { findExecutable } from '../executables.ts';
import type { JobContext } from '../jobs/context.ts';
import { commandVariables } from '../jobs/shell.ts';
import type { RunningStep } from '../jobs/step.ts';
import { withPinnedTools } from '../pins/pinned-tools.ts';

/** An install's compiled packages fit one version of these. */
const RUNTIMES = ['node', 'python3', 'ruby'];

const LAYERED = '-layered';

const keyOf = (parts: unknown[]): string => sha256(JSON.stringify(parts));

function versionOf(file: string | null): string | null {
  const stats = file === null ? undefined : statSync(file, { throwIfNoEntry: false });
  return stats ? `${file} ${stats.size} ${stats.ctimeMs}` : null;
}

/** Where programs are found under the pins of the run's worktree. It changes when a pinned version is installed. */
export function pinnedPath({ home, job, launch }: RunningStep): string | undefined {
  const env = { ...allowedVariables(launch.env, launch.surroundings), ...job.workplace.env };
  return withPinnedTools(home.worktree(job.key.runId), job.workplace, env).PATH;
}

/** The repository and the settings. Runs that differ in any of them never share a checkout. */
export function settingsKey(step: RunningStep, context: JobContext): string {
  const { repo, folder, copy, setup } = step.job.workplace;
  const variables = Object.entries(commandVariables(step, context).variables).sort();
  return keyOf([repo, folder, copy, setup, variables, context.caches?.id ?? null]);
}

/** Those, and the files of `copy` as they now are in the user's checkout. */
export async function sourcesKey(step: RunningStep, context: JobContext): Promise<string> {
  const { repo, copy } = step.job.workplace;
  const files: string[] = [];
  for (const pattern of copy) files.push(...(await filesToCopy(context.location, pattern)));
  return keyOf([settingsKey(step, context), files.map((file) => versionOf(join(repo, file)))]);
}

/** Only the base holds nothing that an agent of this run wrote. */
export const isBase = (step: RunningStep, commit: string): boolean => commit === step.job.workplace.base;

/**
 * The keys of the installs that fit a commit, from `sources`, the installed tools, and what the install reads of the
 * commit. A new install is saved under the last. One that was made for another commit than a base has a layer of the
 * caches as a part of it, and no base takes it. Empty if `setup` begins with no install.
 */
export async function installKeys(
  step: RunningStep,
  worktree: Worktree,
  commit: string,
  sources: string,
): Promise<string[]> {
  const { installs, tools } = splitSetup(step.job.workplace.setup);
  if (installs.length === 0) return [];
  const path = pinnedPath(step);
  const programs = [...RUNTIMES, ...tools.map(({ program }) => program)];
  const versions = programs.map((program) => versionOf(findExecutable(program, path)));
  const key = keyOf([sources, versions, await installInputs(worktree, commit, tools)]);
  return isBase(step, commit) ? [key] : [key, `${key}${LAYERED}`];
}

export const isLayered = (installKey: string): boolean => installKey.endsWith(LAYERED);

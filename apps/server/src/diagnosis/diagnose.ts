import { existsSync } from 'node:fs';
import { access, constants, statfs } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { type Diagnosis, type MachineSettings, sandboxInEffect } from '@countersign/shared';
import { noSandboxCause, noSandboxWaysOut, SANDBOX_RISK } from '@countersign/shared/wording';
import { Refusal } from '../core/model/refusal.ts';
import { checkChoice } from '../core/policy/agents/named-agents.ts';
import { askProgram, versionIn } from '../execution/ask-program.ts';
import { sandboxProblem } from '../execution/sandbox/availability.ts';
import type { Home } from '../home.ts';
import { checkAgentNames } from '../settings/agent-names.ts';
import { type Config, configurationFor, loadConfig } from '../settings/load.ts';
import { diagnoseAgents } from './agents.ts';
import { diagnoseHangs } from './hangs.ts';
import { describeHiddenFiles } from './hidden-files.ts';
import { diagnoseNetwork } from './network.ts';
import { fault, ok, warning } from './results.ts';
import { diagnoseTools } from './tools.ts';

const OLDEST_GIT = '2.31';
const GB = 1e9;
const CRAMPED_BYTES = 2 * GB;
const FULL_BYTES = 0.2 * GB;

async function checkGit(env: NodeJS.ProcessEnv): Promise<Diagnosis> {
  const reply = await askProgram(['git', '--version'], env);
  const version = reply.succeeded ? versionIn(reply.output) : null;
  const cure = `Install git ${OLDEST_GIT} or later, and put it on PATH.`;
  if (!version) return fault('git', 'git is not installed, or does not start.', cure);
  const isOld = version.localeCompare(OLDEST_GIT, 'en', { numeric: true }) < 0;
  return {
    ...(isOld ? fault('git', `Version ${version} is too old.`, cure) : ok('git', `Version ${version}.`)),
    version,
  };
}

async function checkSandbox(machine: MachineSettings, home: Home, env: NodeJS.ProcessEnv): Promise<Diagnosis[]> {
  const sandbox = sandboxInEffect(machine);
  if (sandbox === 'off')
    return [warning('sandbox', `It is off. ${SANDBOX_RISK}`, 'Set sandbox to auto in config.yaml.')];
  const problem = await sandboxProblem(machine, env);
  if (!problem)
    return [
      ok('sandbox', 'Agents and checks run inside bubblewrap.'),
      describeHiddenFiles(machine, home, env),
      ...diagnoseNetwork(machine, env),
    ];
  const waysOut = noSandboxWaysOut({ ...problem, mayTurnOff: sandbox === 'auto' });
  return [fault('sandbox', `${noSandboxCause(problem)}\n${SANDBOX_RISK}`, waysOut)];
}

const nearestExisting = (path: string): string => (existsSync(path) ? path : nearestExisting(dirname(path)));

async function checkDisk({ root }: Home): Promise<Diagnosis> {
  const folder = nearestExisting(root);
  try {
    await access(`${folder}/.`, constants.W_OK);
    const { bavail, bsize } = await statfs(folder);
    const free = bavail * bsize;
    const detail = `${(free / GB).toFixed(1)} GB is free for ${root}.`;
    if (free >= CRAMPED_BYTES) return ok('disk', detail);
    return (free < FULL_BYTES ? fault : warning)('disk', detail, 'Archive finished runs, which frees their worktrees.');
  } catch (error) {
    const cure = 'Set COUNTERSIGN_HOME to a folder that you can write to.';
    return fault('disk', `${root} cannot be written to (${(error as NodeJS.ErrnoException).code}).`, cure);
  }
}

function settingsFault(subject: string, error: unknown): Diagnosis {
  if (!(error instanceof Refusal)) throw error;
  return fault(subject, error.message, 'Correct the file. "countersign config" checks it.');
}

async function checkRepository(
  config: Config,
  repo: string,
  env: NodeJS.ProcessEnv,
  folder?: string,
): Promise<Diagnosis[]> {
  try {
    const { settings, layers, settingsWarnings = [] } = await configurationFor(config, repo, [], { folder });
    checkAgentNames({ settings, layers }, config.machine);
    checkChoice(settings, config.machine);
    const where = join(repo, folder ?? '');
    const checks =
      settings.verify.length > 0
        ? ok('repository', [`${where} is checked with: ${settings.verify.join('; ')}`, ...settingsWarnings].join('\n'))
        : warning(
            'repository',
            `No checks were found in ${where}.`,
            'Run "countersign init", and list them under "verify".',
          );
    return [checks, ...(await diagnoseTools({ repo, folder, settings }, config.machine, env))];
  } catch (error) {
    return [settingsFault('repository', error)];
  }
}

/** Everything that needs the settings to be readable. */
async function checkSetup(
  home: Home,
  env: NodeJS.ProcessEnv,
  repo: string | null,
  folder?: string,
): Promise<Diagnosis[]> {
  const config = await loadConfig(home, env).catch((error: unknown) => settingsFault('settings', error));
  if ('status' in config) return [config];
  const source = existsSync(home.config)
    ? `${home.config} is valid.`
    : `The defaults apply, as there is no ${home.config}.`;
  const checks = [
    diagnoseAgents(config.machine, env),
    checkSandbox(config.machine, home, env),
    repo ? checkRepository(config, repo, env, folder) : [],
  ];
  return [ok('settings', source), ...(await Promise.all(checks)).flat()];
}

/** Whether this machine, and if given a repository, are ready for a run. It changes nothing and calls no model. */
export async function diagnose(
  home: Home,
  env: NodeJS.ProcessEnv,
  repo: string | null = null,
  folder?: string,
): Promise<Diagnosis[]> {
  return (
    await Promise.all([checkGit(env), checkSetup(home, env, repo, folder), checkDisk(home), diagnoseHangs(home)])
  ).flat();
}

// Which part of a setup command gets the user's registry logins. On an agent's commit, it should be none that runs its code.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { CheckResult } from '@countersign/shared';
import { changesGitDependency, hasGitDependency } from '../../../workspace/setup/git-dependencies.ts';
import { type Ecosystem, installOf, steers } from '../../../workspace/setup/install-commands.ts';
import type { Worktree } from '../../../workspace/worktree.ts';
import { namesRegistry } from '../../environment.ts';
import type { Grants } from '../../sandbox/confinement.ts';
import { registrySettings } from '../../sandbox/registry-logins.ts';
import type { JobContext } from '../context.ts';
import { runShell } from '../shell.ts';
import type { RunningStep } from '../step.ts';

/** Where the files that setup runs on come from. */
export interface Origin {
  commit: string;
  /** They are the base's, with nothing of an agent's. */
  isBase: boolean;
  /** The commit from which they differ only by agents' work. */
  base: string;
  /** In a run's worktree, what writers may have left beside the commit before setup began. */
  leftovers?: string[];
  /** The user's own setup commands that do not pass on that commit without logins. */
  commandsNeedingLogins(): Promise<string[]>;
}

/** The files that hold a login, and the variables. */
function loginsOf({ launch: { env } }: RunningStep, ecosystem?: Ecosystem): { files: string[]; variables: string[] } {
  return {
    files: registrySettings(env, ecosystem).flatMap(({ path, hasLogin }) => (hasLogin ? path : [])),
    variables: Object.keys(env).filter((name) => namesRegistry(name, ecosystem) && env[name]?.includes('@')),
  };
}

/** Without the sandbox, any process can read them. */
function hasLoginsToGuard(step: RunningStep, context: JobContext, command: string): boolean {
  return context.isConfined && Object.values(loginsOf(step, installOf(command)?.ecosystem)).flat().length > 0;
}

/** The commands that could get logins on the run's commits, so that it matters what else the worktree holds. */
export async function commandsToGuard(
  step: RunningStep,
  context: JobContext,
  worktree: Worktree,
  { base, commit }: Origin,
): Promise<string[]> {
  const commands = step.job.workplace.setup.filter((command) => hasLoginsToGuard(step, context, command));
  const changes = commands.length > 0 ? await worktree.changes(base, commit) : [];
  return commands.filter((command) => !changes.some(({ path }) => steers(path, command)));
}

/** Why the command gets no logins at all, if so. */
async function whyNoLogins(worktree: Worktree, command: string, origin: Origin): Promise<string | null> {
  const steering = (await worktree.changes(origin.base, origin.commit)).find(({ path }) => steers(path, command));
  if (steering) return `the run changes ${steering.path}`;
  const leftover = origin.leftovers?.find((path) => steers(path, command));
  if (leftover) return `a writer may have changed ${leftover}`;
  const ecosystem = installOf(command)?.ecosystem;
  if (ecosystem === 'node' && (await changesGitDependency(worktree, origin.base, origin.commit)))
    return 'the run changes a dependency that comes from git';
  if (ecosystem || (await origin.commandsNeedingLogins()).includes(command)) return null;
  return 'it passes without them on the base';
}

/** Where the files are the base's, or there is no login to lose, the command runs whole and with the user's settings. */
export async function runSetupCommand(
  step: RunningStep,
  context: JobContext,
  worktree: Worktree,
  command: string,
  origin: Origin,
  grants: Grants,
): Promise<CheckResult> {
  const { ecosystem, inTwoParts, offlineOption, prefix = '' } = installOf(command) ?? {};
  const run = (line: string, logins: Grants['logins']): Promise<CheckResult> =>
    runShell(step, context, line, { grants: { ...grants, logins, ecosystem } });
  if (origin.isBase || !hasLoginsToGuard(step, context, command)) return run(command, 'registries');

  const { files, variables } = loginsOf(step, ecosystem);
  const withoutLogins = async (line: string, why: string): Promise<CheckResult> => {
    const result = await run(offlineOption ? `(${line} ${offlineOption}) || (${line})` : line, 'none');
    const cures = [
      ...(files.length > 0 ? [`their file (${files.join(', ')}) to "expose"`] : []),
      ...(variables.length > 0 ? [`their variable (${variables.join(', ')}) to "passEnv"`] : []),
    ];
    const note = `This ran without your registry logins, as ${why}. If it needs them, add ${cures.join(' or ')} in config.yaml.`;
    return result.status === 'passed' ? result : { ...result, output: `${result.output}\n\n${note}` };
  };
  const refusal = await whyNoLogins(worktree, command, origin);
  if (refusal) return withoutLogins(command, refusal);
  const isWhole = !inTwoParts || (inTwoParts.notWith && existsSync(join(worktree.path, prefix, inTwoParts.notWith)));
  if (isWhole) return run(command, 'registries');

  const download = await run(`${command} ${inTwoParts.option}`, 'registries');
  if (download.status !== 'passed') return download;
  const why = 'an agent may have written the code that it runs';
  const { rest, optionForGit } = inTwoParts;
  if (optionForGit && (await hasGitDependency(worktree, origin.commit)))
    return withoutLogins(`${command} ${optionForGit}`, why);
  return withoutLogins(rest ? `${prefix && `cd ${prefix} && `}${rest}` : command, why);
}

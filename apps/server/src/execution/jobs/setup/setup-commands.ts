// The parts of setup that a run's worktree and a clean checkout have in common.
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { CheckResult } from '@countersign/shared';
import { removeTreeSync } from '../../../workspace/files/folders.ts';
import { installOf } from '../../../workspace/setup/install-commands.ts';
import { copyFiles } from '../../../workspace/setup/private-files.ts';
import { makeThrowawayGitDir } from '../../../workspace/throwaway-git-dir.ts';
import type { Worktree } from '../../../workspace/worktree.ts';
import type { Grants } from '../../sandbox/confinement.ts';
import { nodeSettings } from '../../sandbox/registry-logins.ts';
import type { JobContext } from '../context.ts';
import { runShell } from '../shell.ts';
import type { RunningStep } from '../step.ts';

export async function copyPrivateFiles(step: RunningStep, worktree: Worktree): Promise<void> {
  const { unmatched, unread } = await copyFiles(worktree, step.job.workplace.copy);
  for (const pattern of unmatched) {
    step.transcript.add('notice', `Nothing was copied for "${pattern}": the checkout has no such untracked file.`);
  }
  if (unread.length === 0) return;
  const files = `${unread[0]}${unread.length > 1 ? ` and ${unread.length - 1} more` : ''}`;
  step.transcript.add('notice', `Secrets in ${files} are not recognised: only text of up to 1 MiB is searched.`);
}

/** Where the files that setup runs on come from. */
export interface Origin {
  commit: string;
  /** They are the base's, with nothing of an agent's. */
  isBase: boolean;
}

/** These can have a package manager run a program, or send its login elsewhere, as it downloads. */
const STEERS_DOWNLOADS = /(^|\/)(\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.[cm]?js|\.yarn\/(releases|plugins)\/.+)$/;

const withheldNote = (why: string): string =>
  `This ran without your registry logins, as ${why}. If it needs them, add their file, such as ~/.npmrc, to "expose" in config.yaml.`;

function hasNodeLogin({ launch: { env } }: RunningStep): boolean {
  const isInAddress = (env.NPM_CONFIG_REGISTRY ?? env.npm_config_registry)?.includes('@');
  return isInAddress || nodeSettings(env).some(({ hasLogin }) => hasLogin);
}

/**
 * A known install gets only the logins of its own ecosystem. Where it would run an agent's scripts with one, it
 * downloads first, and runs them afterwards without.
 */
async function runSetupCommand(
  step: RunningStep,
  context: JobContext,
  worktree: Worktree,
  command: string,
  { commit, isBase }: Origin,
  grants: Grants,
): Promise<CheckResult> {
  const { ecosystem, inTwoParts, prefix = '' } = installOf(command) ?? {};
  const withLogins = (line: string): Promise<CheckResult> =>
    runShell(step, context, line, { grants: { ...grants, logins: 'registries', ecosystem } });
  const withoutLogins = async (line: string, why: string): Promise<CheckResult> => {
    const result = await runShell(step, context, line, { grants: { ...grants, nodeSettings: true } });
    return result.status === 'passed' ? result : { ...result, output: `${result.output}\n\n${withheldNote(why)}` };
  };
  if (!inTwoParts || isBase || !context.isConfined || !hasNodeLogin(step)) return withLogins(command);

  const changes = await worktree.changes(step.job.workplace.base, commit);
  const steering = changes.find(({ path }) => STEERS_DOWNLOADS.test(path));
  if (steering) return withoutLogins(command, `the run changes ${steering.path}`);
  if (inTwoParts.notWith && existsSync(join(worktree.path, prefix, inTwoParts.notWith))) return withLogins(command);
  const download = await withLogins(`${command} ${inTwoParts.option}`);
  if (download.status !== 'passed') return download;
  const scripts = prefix ? `cd ${prefix} && ${inTwoParts.scripts}` : inTwoParts.scripts;
  return withoutLogins(scripts, 'an agent may have written its scripts');
}

/** Returns the command that did not pass, if any. */
export async function runSetupCommands(
  step: RunningStep,
  context: JobContext,
  worktree: Worktree,
  commands: string[],
  origin: Origin,
): Promise<CheckResult | null> {
  if (commands.length === 0) return null;
  const throwawayGitDir = join(step.folder, `setup-git-${basename(worktree.path)}`);
  try {
    const grants: Grants = { fillsCaches: origin.isBase };
    if (context.isConfined) {
      await makeThrowawayGitDir(worktree, throwawayGitDir);
      grants.mounts = [[throwawayGitDir, worktree.gitDir]];
    }
    for (const command of commands) {
      const result = await runSetupCommand(step, context, worktree, command, origin, grants);
      if (result.status !== 'passed') return result;
    }
    return null;
  } finally {
    removeTreeSync(throwawayGitDir);
  }
}

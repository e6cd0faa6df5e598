// The parts of setup that a run's worktree and a clean checkout have in common.
import { basename, join } from 'node:path';
import type { CheckResult } from '@countersign/shared';
import { removeTreeSync } from '../../../workspace/files/folders.ts';
import { copyFiles } from '../../../workspace/setup/private-files.ts';
import { makeThrowawayGitDir } from '../../../workspace/throwaway-git-dir.ts';
import type { Worktree } from '../../../workspace/worktree.ts';
import type { Grants } from '../../sandbox/confinement.ts';
import type { JobContext } from '../context.ts';
import type { RunningStep } from '../step.ts';
import { type Origin, runSetupCommand } from './setup-logins.ts';

export async function copyPrivateFiles(step: RunningStep, worktree: Worktree): Promise<void> {
  const { unmatched, unread } = await copyFiles(worktree, step.job.workplace.copy);
  for (const pattern of unmatched) {
    step.transcript.add('notice', `Nothing was copied for "${pattern}": the checkout has no such untracked file.`);
  }
  if (unread.length === 0) return;
  const files = `${unread[0]}${unread.length > 1 ? ` and ${unread.length - 1} more` : ''}`;
  step.transcript.add('notice', `Secrets in ${files} are not recognised: only text of up to 1 MiB is searched.`);
}

/** Lends setup a throwaway git folder, so that a script which registers hooks changes nothing in the repository. */
export async function withSetupGrants<T>(
  step: RunningStep,
  context: JobContext,
  worktree: Worktree,
  use: (grants: Grants) => Promise<T>,
): Promise<T> {
  if (!context.isConfined) return use({});
  const throwawayGitDir = join(step.folder, `setup-git-${basename(worktree.path)}`);
  try {
    await makeThrowawayGitDir(worktree, throwawayGitDir);
    return await use({ mounts: [[throwawayGitDir, worktree.gitDir]] });
  } finally {
    removeTreeSync(throwawayGitDir);
  }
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
  return withSetupGrants(step, context, worktree, async (ofSetup) => {
    const grants = { ...ofSetup, fillsCaches: origin.isBase };
    for (const command of commands) {
      const result = await runSetupCommand(step, context, worktree, command, origin, grants);
      if (result.status !== 'passed') return result;
    }
    return null;
  });
}

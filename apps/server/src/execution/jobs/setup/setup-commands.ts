// The parts of setup that a run's worktree and a clean checkout have in common.
import { basename, join } from 'node:path';
import type { CheckResult } from '@countersign/shared';
import { removeTreeSync } from '../../../workspace/files/folders.ts';
import { copyFiles } from '../../../workspace/setup/private-files.ts';
import { makeThrowawayGitDir } from '../../../workspace/throwaway-git-dir.ts';
import type { Worktree } from '../../../workspace/worktree.ts';
import type { Grants } from '../../sandbox/confinement.ts';
import type { JobContext } from '../context.ts';
import { runShell } from '../shell.ts';
import type { RunningStep } from '../step.ts';

export async function copyPrivateFiles(step: RunningStep, worktree: Worktree): Promise<void> {
  for (const pattern of await copyFiles(worktree, step.job.workplace.copy)) {
    step.transcript.add('notice', `Nothing was copied for "${pattern}": the checkout has no such untracked file.`);
  }
}

/** Where the files that setup runs on come from. */
export interface Origin {
  commit: string;
  /** They are the base's, with nothing of an agent's. */
  isBase: boolean;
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
    const grants: Grants = { logins: 'registries', fillsCaches: origin.isBase };
    if (context.isConfined) {
      await makeThrowawayGitDir(worktree, throwawayGitDir);
      grants.mounts = [[throwawayGitDir, worktree.gitDir]];
    }
    for (const command of commands) {
      const result = await runShell(step, context, command, { grants });
      if (result.status !== 'passed') return result;
    }
    return null;
  } finally {
    removeTreeSync(throwawayGitDir);
  }
}

// Runs the repository's pre-push hook as git would, but confined, and apart from the push, which has the forge's token.
import { rmSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import type { CheckResult } from '@countersign/shared';
import type { Work } from '../../core/model/jobs.ts';
import type { VerifyResult } from '../../core/model/results.ts';
import { readConfig } from '../../workspace/config.ts';
import { makeThrowawayGitDir } from '../../workspace/throwaway-git-dir.ts';
import { type LentCheckout, withCleanCheckout } from '../checkouts/lent-checkout.ts';
import { isExecutable } from '../executables.ts';
import type { JobContext } from './context.ts';
import { filesOfHooks } from './hook-files.ts';
import { hooksFolder } from './hooks.ts';
import { runCommand } from './shell.ts';
import type { JobOutcome, RunningStep } from './step.ts';

type PrePushWork = Extract<Work, { kind: 'pre_push' }>;

async function runHook(
  step: RunningStep,
  { context, files: { worktree } }: LentCheckout,
  hook: string,
  { head, remote, remoteTip }: PrePushWork,
): Promise<CheckResult> {
  const ref = `refs/heads/${step.job.workplace.branch}`;
  const pushed = `${ref} ${head} ${ref} ${remoteTip ?? '0'.repeat(head.length)}`;
  const gitDir = join(step.folder, 'pre-push-git');
  try {
    // Hooks often ask which branch they are on, and a clean checkout is on none.
    const hasOwnGitDir = makeThrowawayGitDir(worktree, gitDir);
    if (hasOwnGitDir) writeFileSync(join(gitDir, 'HEAD'), `ref: ${ref}\n`);
    // Through the shell, which like git also runs a script that has no #! line.
    const script = 'line=$1; shift; printf "%s\\n" "$line" | "$@" 2>&1';
    const command = ['/bin/sh', '-c', script, 'sh', pushed, hook, remote.name, remote.url];
    const result = await runCommand(step, context, command, {
      label: 'pre-push hook',
      env: { GIT_LFS_SKIP_PUSH: '1', ...(hasOwnGitDir && !context.isConfined && { GIT_DIR: gitDir }) },
      grants: {
        mounts: hasOwnGitDir ? [[gitDir, worktree.gitDir]] : [],
        programs: await filesOfHooks(dirname(hook), context),
      },
    });
    step.signal.throwIfAborted();
    return result.cutShort ? { ...result, status: 'error' } : result;
  } finally {
    rmSync(gitDir, { recursive: true, force: true });
  }
}

export async function prePush(
  step: RunningStep,
  context: JobContext,
  work: PrePushWork,
): Promise<JobOutcome<VerifyResult>> {
  const { location } = context;
  const hook = join(hooksFolder(await readConfig({ cwd: location.repo, env: location.env }), location), 'pre-push');
  const inCheckout = async (checkout: LentCheckout): Promise<CheckResult | null> => {
    const failed = await checkout.setUp(work.head);
    if (failed) return { ...failed, status: 'error' };
    const file = resolve(checkout.files.worktree.path, hook);
    return isExecutable(file) ? runHook(step, checkout, file, work) : null;
  };
  // A hook inside the checkout, such as husky's, may exist only once setup has run.
  const check = isAbsolute(hook) && !isExecutable(hook) ? null : await withCleanCheckout(step, context, inCheckout);
  return { kind: 'verify', status: check?.status ?? 'skipped', checks: check ? [check] : [] };
}

// Runs the repository's pre-push hook as git would, but confined, and apart from the push, which has the forge's token.

import { writeFileSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import type { CheckResult } from '@countersign/shared';
import type { Work } from '../../../core/model/jobs.ts';
import type { VerifyResult } from '../../../core/model/results.ts';
import { readConfig } from '../../../workspace/config.ts';
import { removeTreeSync } from '../../../workspace/files/folders.ts';
import { makeThrowawayGitDir } from '../../../workspace/throwaway-git-dir.ts';
import { type LentCheckout, withCleanCheckout } from '../../checkouts/lent-checkout.ts';
import { verificationOf } from '../checks/checks.ts';
import type { JobContext } from '../context.ts';
import { runCommand } from '../shell.ts';
import type { JobOutcome, RunningStep } from '../step.ts';
import { findHooks, type Hook, hooksFolder, lostHooks, TOOL_IS_MISSING } from './find-hooks.ts';
import { filesOfHooks } from './hook-files.ts';

type PrePushWork = Extract<Work, { kind: 'pre_push' }>;
/** What is pushed, and what it is called on the remote. */
type Branches = { local: string; remote: string };

async function runHook(
  step: RunningStep,
  { context, files: { worktree } }: LentCheckout,
  hook: Hook,
  folder: string,
  { head, remote, remoteTip }: PrePushWork,
  branches: Branches,
): Promise<CheckResult> {
  const ref = `refs/heads/${branches.local}`;
  const pushed = `${ref} ${head} refs/heads/${branches.remote} ${remoteTip ?? '0'.repeat(head.length)}`;
  const gitDir = join(step.folder, 'pre-push-git');
  try {
    // Hooks often ask which branch they are on, and a clean checkout is on none.
    await makeThrowawayGitDir(worktree, gitDir);
    writeFileSync(join(gitDir, 'HEAD'), `ref: ${ref}\n`);
    const script = 'line=$1; shift; printf "%s\\n" "$line" | "$@" 2>&1';
    const command = ['/bin/sh', '-c', script, 'sh', pushed, ...hook.command, remote.name, remote.url];
    const result = await runCommand(step, context, command, {
      label: 'pre-push hook',
      env: { GIT_LFS_SKIP_PUSH: '1', ...(!context.isConfined && { GIT_DIR: gitDir }) },
      grants: {
        mounts: [[gitDir, worktree.gitDir]],
        programs: await filesOfHooks(resolve(worktree.path, folder), context),
      },
    });
    step.signal.throwIfAborted();
    return result.cutShort || TOOL_IS_MISSING.test(result.output) ? { ...result, status: 'error' } : result;
  } finally {
    removeTreeSync(gitDir);
  }
}

export async function prePush(
  step: RunningStep,
  context: JobContext,
  work: PrePushWork,
  branches: Branches = { local: step.job.workplace.branch, remote: step.job.workplace.branch },
): Promise<JobOutcome<VerifyResult>> {
  const { location } = context;
  const config = await readConfig({ cwd: location.repo, env: location.env });
  const [folder, events] = [hooksFolder(config, location), ['pre-push']];
  const outcome = (found: Hook[], checks: CheckResult[]): JobOutcome<VerifyResult> => {
    const lost = lostHooks(config, location, { events, found });
    return { ...verificationOf(checks), ...(lost && { skippedHooks: [lost] }) };
  };
  const inCheckout = async (checkout: LentCheckout): Promise<JobOutcome<VerifyResult>> => {
    const failed = await checkout.setUp(work.head);
    if (failed) return verificationOf([{ ...failed, status: 'error' }]);
    const checks: CheckResult[] = [];
    const found = await findHooks(config, checkout.context.location, events);
    for (const hook of found) {
      checks.push(await runHook(step, checkout, hook, folder, work, branches));
      if (checks.at(-1)?.status !== 'passed') break;
    }
    return outcome(found, checks);
  };
  // A hook inside the checkout, such as husky's, may exist only once setup has run.
  const mayExist = !isAbsolute(folder) || (await findHooks(config, location, events)).length > 0;
  return mayExist ? withCleanCheckout(step, context, inCheckout) : outcome([], []);
}

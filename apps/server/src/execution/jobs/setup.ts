import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { CheckResult } from '@countersign/shared';
import {
  fetchSubmodules,
  findWorktree,
  makeWorktree,
  mergeDependencies,
  SetupFailure,
  usesLfs,
} from '../../workspace/checkout.ts';
import { Locks } from '../../workspace/locks.ts';
import { refillIfEmptied } from '../../workspace/outside-changes.ts';
import { cleanUpAfterSetup, copyFiles } from '../../workspace/private-files.ts';
import { makeThrowawayGitDir } from '../../workspace/throwaway-git-dir.ts';
import type { Worktree } from '../../workspace/worktree.ts';
import { findExecutable } from '../executables.ts';
import type { Grants } from '../sandbox.ts';
import type { JobContext } from './context.ts';
import { runShell } from './shell.ts';
import type { RunningStep } from './step.ts';

const LOCK_FILE =
  /(^|\/)([^/]+\.lock[b]?|[^/]+-lock\.(json|yaml)|npm-shrinkwrap\.json|go\.sum|requirements[^/]*\.txt)$/;

/** Several reviewers share a worktree. If it is missing, only one of them may rebuild it. */
const worktreeLocks = new Locks();

/** Runs the setup commands. Returns the one that did not pass, if any. */
export async function runSetup(
  step: RunningStep,
  context: JobContext,
  worktree: Worktree,
): Promise<CheckResult | null> {
  const { setup: commands, base } = step.job.workplace;
  if (commands.length > 0) {
    // No agent runs before setup has passed once, so until then every uncommitted file is from an earlier attempt at
    // setup.
    const before = worktree.notes.setup ? await worktree.uncommitted() : [];
    const throwawayGitDir = join(step.folder, 'setup-git');
    try {
      const grants: Grants =
        context.isConfined && makeThrowawayGitDir(worktree, throwawayGitDir)
          ? { mounts: [[throwawayGitDir, worktree.gitDir]] }
          : {};
      for (const command of commands) {
        const result = await runShell(step, context, command, { grants });
        if (result.status !== 'passed') return result;
      }
    } finally {
      rmSync(throwawayGitDir, { recursive: true, force: true });
      await cleanUpAfterSetup(worktree, before);
    }
  }
  worktree.notes.record({ setup: { commands, at: (await worktree.tip()) ?? base }, needsSetup: false });
  return null;
}

function setupChanged(step: RunningStep, worktree: Worktree): boolean {
  return JSON.stringify(worktree.notes.setup?.commands) !== JSON.stringify(step.job.workplace.setup);
}

/** Whether the commands, or a lock file, have changed since setup last passed. */
export async function isSetupStale(step: RunningStep, worktree: Worktree, head: string): Promise<boolean> {
  const { setup } = worktree.notes;
  if (step.job.workplace.setup.length === 0) return false;
  if (!setup || setupChanged(step, worktree)) return true;
  return (await worktree.changes(setup.at, head)).some(({ path }) => LOCK_FILE.test(path));
}

/**
 * Fetches submodules, copies the files of `copy` and runs `setup`. Returns the setup command that did not pass, if any.
 */
export async function setUpWorktree(
  step: RunningStep,
  context: JobContext,
  worktree: Worktree,
): Promise<CheckResult | null> {
  if (!findExecutable('git-lfs', step.launch.env.PATH) && (await usesLfs(worktree))) {
    throw new SetupFailure('The repository uses Git LFS, but git-lfs is not on PATH. Install it, then resume the run.');
  }
  await fetchSubmodules(worktree, step.signal);
  for (const pattern of await copyFiles(worktree, step.job.workplace.copy)) {
    step.transcript.add('notice', `Nothing was copied for "${pattern}": the checkout has no such untracked file.`);
  }
  return runSetup(step, context, worktree);
}

function setupFailure(failed: CheckResult): SetupFailure {
  const how = failed.exitCode === null ? 'timed out' : `failed with exit code ${failed.exitCode}`;
  return new SetupFailure(`The setup command "${failed.command}" ${how}.`, failed.output);
}

async function checkOut(
  step: RunningStep,
  context: JobContext,
  start: string,
  included: string[],
  signal?: AbortSignal,
): Promise<Worktree> {
  const worktree = await makeWorktree(context.location, start, signal);
  if (worktree.notes.base !== null) return worktree;
  await mergeDependencies(worktree, included);
  const { base } = step.job.workplace;
  worktree.notes.record({ base: included.length > 0 ? await worktree.tip() : base });
  return worktree;
}

/** The run's worktree, ready for work. One that has gone missing is rebuilt, from `head` if its branch went too. */
export function readyWorktree(
  step: RunningStep,
  context: JobContext,
  head: string,
  included: string[] = [],
): Promise<Worktree> {
  const ready = async (): Promise<Worktree> => {
    const worktree = findWorktree(context.location) ?? (await checkOut(step, context, head, included, step.signal));
    await refillIfEmptied(worktree);
    const isRepeat = step.job.work.kind === 'prepare' && setupChanged(step, worktree);
    const failed =
      !worktree.notes.setup || worktree.notes.needsSetup || isRepeat
        ? await setUpWorktree(step, context, worktree)
        : null;
    if (failed) throw setupFailure(failed);
    return worktree;
  };
  return worktreeLocks.exclusive(context.location.path, ready, step.signal);
}

/** The run's worktree for a job that runs only git, and so needs no setup. */
export function worktreeWithoutSetup(step: RunningStep, context: JobContext, head: string): Promise<Worktree> {
  return worktreeLocks.exclusive(context.location.path, async () => {
    const worktree = findWorktree(context.location) ?? (await checkOut(step, context, head, []));
    await refillIfEmptied(worktree);
    return worktree;
  });
}

/** Starts a worktree in which nothing has been written from these commits too. Its setup is then due again. */
export async function includeIfUntouched({ location }: JobContext, commits: string[]): Promise<void> {
  const worktree = commits.length > 0 ? findWorktree(location) : null;
  const base = worktree?.notes.base;
  if (!worktree || !base || !(await worktree.isCleanAt(base))) return;
  await mergeDependencies(worktree, commits);
  const tip = await worktree.tip();
  if (tip !== base) worktree.notes.record({ base: tip, setup: null });
}

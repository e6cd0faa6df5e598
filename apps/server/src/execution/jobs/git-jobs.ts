import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { CommitOrder, Work } from '../../core/model/jobs.ts';
import type { CommitResult, PrepareResult } from '../../core/model/results.ts';
import { removeScratchWorktree, removeWorktree, SetupFailure } from '../../workspace/checkout.ts';
import { commitWork } from '../../workspace/commit.ts';
import { GitError } from '../../workspace/git.ts';
import { repositories } from '../../workspace/history.ts';
import { updateSubmodules } from '../../workspace/merging.ts';
import { rewind } from '../../workspace/restore.ts';
import { type JobContext, temporaryFolder } from './context.ts';
import { NO_HOOKS, RepositoryHooks } from './hooks.ts';
import { includeIfUntouched, readyWorktree, worktreeWithoutSetup } from './setup.ts';
import { runShell } from './shell.ts';
import type { JobOutcome, RunningStep } from './step.ts';

export async function prepare(
  step: RunningStep,
  open: () => Promise<JobContext>,
  include: string[],
): Promise<JobOutcome<PrepareResult>> {
  const { base } = step.job.workplace;
  try {
    const context = await open();
    await includeIfUntouched(context, include);
    const worktree = await readyWorktree(step, context, base, include);
    return { kind: 'prepare', base: worktree.notes.base ?? base, head: (await worktree.tip()) ?? base, failure: null };
  } catch (error) {
    if (step.signal.aborted || !(error instanceof SetupFailure || error instanceof GitError)) throw error;
    return { kind: 'prepare', base, head: base, failure: { message: error.message, output: error.output } };
  }
}

/**
 * Commits the worktree. With `unconditionally`, hooks, signing and the checks on an agent's own commits are skipped. A
 * cancelled step also skips hooks and signing.
 */
export async function commit(
  step: RunningStep,
  context: JobContext,
  order: CommitOrder,
  { unconditionally = false } = {},
): Promise<CommitResult> {
  const { base, commandTimeoutMs } = step.job.workplace;
  const worktree = await worktreeWithoutSetup(step, context, order.from);
  return commitWork(worktree, order, {
    base,
    hooks: unconditionally ? NO_HOOKS : new RepositoryHooks(step, context, worktree),
    timeoutMs: commandTimeoutMs,
    checkAgentCommits: !unconditionally,
    finishNow: unconditionally ? AbortSignal.abort() : step.cancelled,
  });
}

export async function undo(step: RunningStep, context: JobContext, to: string): Promise<JobOutcome> {
  const worktree = await worktreeWithoutSetup(step, context, to);
  const before = await worktree.tip();
  worktree.notes.record({ merging: null });
  for (const ref of await rewind(worktree, to)) {
    step.transcript.add('notice', `What was undone is kept as ${ref}.`);
  }
  if (before) await updateSubmodules(worktree, before);
  return { kind: 'undo', head: to };
}

const UNSAVED_IN_SUBMODULE = 'git status --porcelain && git log -1 --oneline --all --not --remotes --tags';

/**
 * Removing the worktree would lose work inside a submodule, which the run's commits do not hold. Git runs in the
 * sandbox here, because an agent can write a submodule's settings.
 */
async function refuseIfSubmodulesHoldWork(step: RunningStep, context: JobContext): Promise<void> {
  if (!existsSync(join(context.location.path, '.gitmodules'))) return;
  const ask = `found=$(${UNSAVED_IN_SUBMODULE}) && test -z "$found" || { echo "$displaypath: $found"; exit 1; }`;
  const { status, output } = await runShell(step, context, `git submodule --quiet foreach --recursive '${ask}'`);
  if (status !== 'passed') throw new Error(`A submodule may hold work that is uncommitted or unpushed.\n${output}`);
}

export async function release(
  step: RunningStep,
  context: JobContext,
  work: Extract<Work, { kind: 'release' }>,
): Promise<JobOutcome> {
  const { location } = context;
  const { order } = work;
  if (existsSync(location.path)) {
    const worktree = await worktreeWithoutSetup(step, context, order.from);
    if (work.onlyIfSettled && !(await worktree.isCleanAt(order.from)))
      throw new Error('It holds changes that the run does not know. Archiving the run commits them to its branch.');
    await refuseIfSubmodulesHoldWork(step, context);
    const { status, output } = await commit(step, context, order, { unconditionally: true });
    if (status === 'failed') throw new Error(`The worktree is kept, as its work could not be committed: ${output}`);
  }
  await removeScratchWorktree(context.forMerge().location);
  await removeWorktree(location);
  await rm(temporaryFolder(step.home, step.job.key.runId), { recursive: true, force: true });
  return { kind: 'release', head: (await repositories.tip(location.repo, location.branch)) ?? order.from };
}

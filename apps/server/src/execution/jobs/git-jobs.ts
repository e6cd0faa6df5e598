import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import type { CommitOrder, Work } from '../../core/model/jobs.ts';
import { type CommitResult, leavesWorkUncommitted, type PrepareResult } from '../../core/model/results.ts';
import { removeWorktree, SetupFailure } from '../../workspace/checkout.ts';
import { commitWork } from '../../workspace/commit.ts';
import { GitError } from '../../workspace/git.ts';
import { repositories } from '../../workspace/history.ts';
import { takeOverWorktree } from '../../workspace/outside-changes.ts';
import { keepAsRef, rewind } from '../../workspace/restore.ts';
import { snapshot } from '../../workspace/staging.ts';
import { findSubmoduleWork, updateSubmodules } from '../../workspace/submodules.ts';
import type { Worktree } from '../../workspace/worktree.ts';
import { CheckoutPool } from '../checkouts/pool.ts';
import { describeLeftOut } from '../search-paths.ts';
import { type JobContext, temporaryFolder } from './context.ts';
import { NO_HOOKS, RepositoryHooks } from './hooks.ts';
import { includeIfUntouched, readyWorktree, worktreeWithoutSetup } from './setup.ts';
import { commandVariables } from './shell.ts';
import type { JobOutcome, RunningStep } from './step.ts';

export async function prepare(
  step: RunningStep,
  open: () => Promise<JobContext>,
  include: string[],
): Promise<JobOutcome<PrepareResult>> {
  const { base } = step.job.workplace;
  const warnings: string[] = [];
  try {
    const context = await open();
    const { leftOut } = commandVariables(step, context);
    if (leftOut.length > 0) warnings.push(step.scrub(describeLeftOut(leftOut)));
    await includeIfUntouched(context, include);
    const worktree = await readyWorktree(step, context, base, include);
    const head = (await worktree.tip()) ?? base;
    return { kind: 'prepare', base: worktree.notes.base ?? base, head, failure: null, warnings };
  } catch (error) {
    if (step.signal.aborted || !(error instanceof SetupFailure || error instanceof GitError)) throw error;
    return { kind: 'prepare', base, head: base, failure: { message: error.message, output: error.output }, warnings };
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
  await takeOverWorktree(worktree, to);
  const before = await worktree.tip();
  worktree.notes.record({ merging: null });
  for (const ref of await rewind(worktree, to)) {
    step.transcript.add('notice', `What was undone is kept as ${ref}.`);
  }
  if (before) await updateSubmodules(worktree, before);
  worktree.notes.record({ writer: null, submodulesAt: to });
  return { kind: 'undo', head: to };
}

type ReleaseWork = Extract<Work, { kind: 'release' }>;

/** Saves what exists only in the worktree, or throws. Returns the ref that holds it, if it is not on the branch. */
async function saveWork(
  step: RunningStep,
  context: JobContext,
  worktree: Worktree,
  work: ReleaseWork,
): Promise<string | undefined> {
  const { order } = work;
  await takeOverWorktree(worktree, order.from);
  if (work.onlyIfSettled && !(await worktree.isCleanAt(order.from)))
    throw new Error('It holds changes that the run does not know. Archiving the run keeps them.');
  const inSubmodules = await findSubmoduleWork(worktree, step.job.workplace.base);
  if (inSubmodules) throw new Error(`A submodule holds work that is uncommitted or unpushed.\n${inSubmodules.listing}`);
  if (work.keepsHead) {
    const state = await snapshot(worktree, 'chore: keep what was in the worktree');
    return state === order.from ? undefined : keepAsRef(worktree, state);
  }
  if (work.onlyIfSettled) return undefined;
  const { status, output, submodules } = await commit(step, context, order, { unconditionally: true });
  if (leavesWorkUncommitted(status) || submodules)
    throw new Error(`The worktree is kept, as its work could not be committed: ${output || submodules?.listing}`);
  return undefined;
}

export async function release(step: RunningStep, context: JobContext, work: ReleaseWork): Promise<JobOutcome> {
  const { location } = context;
  const { order } = work;
  const worktree = existsSync(location.path) ? await worktreeWithoutSetup(step, context, order.from) : null;
  const kept = worktree ? await saveWork(step, context, worktree, work) : undefined;
  await removeWorktree(location);
  await new CheckoutPool(step.home).removeLastUsedBy(step.job.key.runId);
  await rm(temporaryFolder(step.home, step.job.key.runId), { recursive: true, force: true });
  return { kind: 'release', head: (await repositories.tip(location.repo, location.branch)) ?? order.from, kept };
}

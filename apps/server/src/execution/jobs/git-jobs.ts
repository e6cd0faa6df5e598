import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { nameSome } from '@countersign/shared/wording';
import type { CommitOrder, PrepareWork, Work } from '../../core/model/jobs.ts';
import type { Restore } from '../../core/model/plan-facts.ts';
import {
  type CommitResult,
  leavesWorkUncommitted,
  type PrepareResult,
  type StepResult,
} from '../../core/model/results.ts';
import { isTemporaryError } from '../../core/patterns/temporary-errors.ts';
import { deleteBranch } from '../../workspace/branches/delete-branch.ts';
import { commitWork } from '../../workspace/commits/commit.ts';
import { provisionalCommit } from '../../workspace/commits/provisional.ts';
import { keepRefusedWork, restoreRefusedWork } from '../../workspace/commits/refused-work.ts';
import { keepAsRef, restoreFiles, rewind } from '../../workspace/commits/restore.ts';
import { snapshot } from '../../workspace/commits/staging.ts';
import { removeTree } from '../../workspace/files/folders.ts';
import { GitError } from '../../workspace/git.ts';
import { repositories } from '../../workspace/history/git-repositories.ts';
import { reclaimWorktree } from '../../workspace/outside-changes.ts';
import { SetupFailure } from '../../workspace/setup/setup-failure.ts';
import { findSubmoduleWork, updateSubmodules } from '../../workspace/submodules/submodules.ts';
import { moveUnsavedFiles } from '../../workspace/unsaved-files.ts';
import type { Worktree } from '../../workspace/worktree.ts';
import { isHalfMade, removeWorktree } from '../../workspace/worktree-lifecycle.ts';
import { CheckoutPool } from '../checkouts/pool.ts';
import { describeUnmetPins } from '../pins/pinned-tools.ts';
import { describeLeftOut } from '../search-paths.ts';
import { type JobContext, temporaryFolder } from './context.ts';
import { RepositoryHooks } from './hooks/hooks.ts';
import { readyWorktree, worktreeForCommit, worktreeWithoutSetup } from './setup/setup.ts';
import { restartIfUntouched } from './setup/starting-commit.ts';
import { commandVariables, machineVariables } from './shell.ts';
import type { JobOutcome, RunningStep } from './step.ts';

const EARLIER_BASE =
  'It starts from an earlier commit of its base branch, since its worktree held work, or the latest conflicts with a run that it comes after.';

export async function prepare(
  step: RunningStep,
  open: () => Promise<JobContext>,
  work: PrepareWork,
): Promise<JobOutcome<PrepareResult>> {
  const { base } = step.job.workplace;
  const warnings: string[] = [];
  try {
    const context = await open();
    const { leftOut } = commandVariables(step, context);
    if (leftOut.length > 0) warnings.push(step.scrub(describeLeftOut(leftOut)));
    await restartIfUntouched(context, work);
    // Also when setup fails, as the wrong version may be why.
    const worktree = await readyWorktree(step, context, work.latest?.commit ?? base).finally(async () => {
      const unmet = await describeUnmetPins(context.location.path, step.job.workplace, machineVariables(step, context));
      warnings.push(...unmet.map(step.scrub));
    });
    const head = (await worktree.tip()) ?? base;
    const forkPoint = worktree.notes.forkPoint ?? undefined;
    if (work.latest && ![forkPoint, base].includes(work.latest.commit)) warnings.push(EARLIER_BASE);
    return { kind: 'prepare', base: worktree.notes.base ?? base, forkPoint, head, failure: null, warnings };
  } catch (error) {
    // A temporary error is thrown, so that the step is tried again before anyone is asked.
    const isFinal = error instanceof SetupFailure || (error instanceof GitError && !isTemporaryError(error.message));
    if (step.signal.aborted || !isFinal) throw error;
    return { kind: 'prepare', base, head: base, failure: { message: error.message, output: error.output }, warnings };
  }
}

/** Commits the worktree. With `inHurry`, as in a cancelled step, it waits for neither hooks nor a signature. */
export async function commit(
  step: RunningStep,
  context: JobContext,
  order: CommitOrder,
  { inHurry = false } = {},
): Promise<CommitResult> {
  const { base, commandTimeoutMs, origin, signOff = false } = step.job.workplace;
  const worktree = await worktreeWithoutSetup(step, context, order.from);
  const hooks = new RepositoryHooks(step, context, worktree);
  const committed = await commitWork(worktree, order, {
    base,
    hooks,
    signOff,
    secrets: step.secrets,
    timeoutMs: commandTimeoutMs,
    finishNow: inHurry ? AbortSignal.abort() : step.cancelled,
  });
  const result =
    hooks.warnings.length > 0 ? { ...committed, warnings: hooks.warnings, skippedHooks: hooks.skipped } : committed;
  const isRefusedOnWorker = origin !== undefined && (result.status === 'refused' || result.status === 'rejected');
  return isRefusedOnWorker ? { ...result, kept: await keepRefusedWork(worktree) } : result;
}

/** The job `commit`. A worktree that was rebuilt since the work was written is set up first, as hooks may need that. */
export async function commitLeftWork(
  step: RunningStep,
  context: JobContext,
  { order, restore }: Extract<Work, { kind: 'commit' }>,
): Promise<CommitResult> {
  const worktree = await worktreeForCommit(step, context, order.from);
  const isDue = async (): Promise<boolean> =>
    restore !== undefined ||
    order.keptWork !== undefined ||
    (await provisionalCommit(worktree, order.from, step.job.workplace.base)) !== null;
  const lacksSetup = !worktree.notes.setup || worktree.notes.needsSetup;
  if (lacksSetup && (await isDue())) await readyWorktree(step, context, order.from);
  await restoreRefusedWork(await worktreeWithoutSetup(step, context, order.from), order.keptWork);
  if (restore) await putBack(step, await worktreeWithoutSetup(step, context, order.from), order.from, restore);
  return commit(step, context, order);
}

async function putBack(step: RunningStep, worktree: Worktree, head: string, restore: Restore): Promise<void> {
  await reclaimWorktree(worktree, head);
  const ref = await restoreFiles(worktree, restore);
  step.transcript.add(
    'notice',
    `These are now as ${restore.sources ? 'before a writer changed them' : `in ${restore.from}`}: ${restore.paths.join(', ')}`,
  );
  if (ref) step.transcript.add('notice', `What the worktree held before is kept as ${ref}.`);
}

export async function undo(
  step: RunningStep,
  context: JobContext,
  { to, from }: Extract<Work, { kind: 'undo' }>,
): Promise<JobOutcome> {
  const worktree = await worktreeWithoutSetup(step, context, to);
  await reclaimWorktree(worktree, to);
  const before = await worktree.tip();
  // An earlier try may have moved the branch, and not yet the files.
  if (from !== undefined && before !== to && !(await worktree.isCleanAt(from)))
    return { kind: 'undo', head: before ?? from, declined: true };
  worktree.notes.record({ merging: null });
  for (const ref of await rewind(worktree, to)) {
    step.transcript.add('notice', `What was undone is kept as ${ref}.`);
  }
  if (before) await updateSubmodules(worktree, before);
  worktree.notes.record({ writer: null, submodulesAt: to, keptWork: null });
  return { kind: 'undo', head: to };
}

type ReleaseWork = Extract<Work, { kind: 'release' }>;

type ReleaseResult = Extract<StepResult, { kind: 'release' }>;

type SavedWork = Pick<ReleaseResult, 'kept' | 'unsettled'>;

/** A setup that died with its runner has not marked its files as private, and they must stay off the branch. */
async function holdsOnlyUnfinishedSetup(worktree: Worktree): Promise<boolean> {
  const { editsBeforeSetup } = worktree.notes;
  if (!editsBeforeSetup) return false;
  const changes = await worktree.uncommitted();
  return changes.length > 0 && changes.every(({ path }) => !editsBeforeSetup.includes(path));
}

/** Saves what exists only in the worktree, or throws, or says that the guard refuses it. */
async function saveWork(
  step: RunningStep,
  context: JobContext,
  worktree: Worktree,
  work: ReleaseWork,
): Promise<SavedWork> {
  const { order } = work;
  await reclaimWorktree(worktree, order.from);
  if (work.onlyIfSettled && !(await worktree.isCleanAt(order.from)))
    throw new Error('It holds changes that the run does not know. Archiving the run keeps them.');
  const inSubmodules = await findSubmoduleWork(worktree, step.job.workplace.base);
  if (inSubmodules) throw new Error(`A submodule holds work that is uncommitted or unpushed.\n${inSubmodules.listing}`);
  if (work.keepsHead || (await holdsOnlyUnfinishedSetup(worktree))) {
    const state = await snapshot(worktree, 'chore: keep what was in the worktree');
    return state === order.from ? {} : { kept: await keepAsRef(worktree, state) };
  }
  if (work.onlyIfSettled) return {};
  await restoreRefusedWork(worktree, order.keptWork);
  const { status, output, submodules, provisional, kept } = await commit(step, context, order, { inHurry: true });
  if ((leavesWorkUncommitted(status) && status !== 'refused') || submodules)
    throw new Error(`The worktree is kept, as its work could not be committed: ${output || submodules?.listing}`);
  return status === 'refused' || provisional ? { unsettled: { status, output, provisional, kept } } : {};
}

/** No person works on a worker, whose clock is not the server's either. */
async function keepPeoplesFiles(
  step: RunningStep,
  worktree: Worktree,
  { stepTimes }: ReleaseWork,
): Promise<ReleaseResult['moved']> {
  if (!stepTimes || step.job.workplace.origin !== undefined) return undefined;
  const moved = await moveUnsavedFiles(worktree, stepTimes, join(step.home.kept, step.runId));
  return moved ? { folder: basename(moved.folder), names: step.scrub(nameSome(moved.paths)) } : undefined;
}

export async function release(step: RunningStep, context: JobContext, work: ReleaseWork): Promise<JobOutcome> {
  const { location } = context;
  const { order } = work;
  const mayHoldWork = existsSync(location.path) && !isHalfMade(location);
  const worktree = mayHoldWork ? await worktreeWithoutSetup(step, context, order.from) : null;
  const saved = worktree ? await saveWork(step, context, worktree, work) : {};
  const holdsOnlyCopy = saved.unsettled?.status === 'refused' && saved.unsettled.kept === undefined;
  const moved = worktree && !holdsOnlyCopy ? await keepPeoplesFiles(step, worktree, work) : undefined;
  if (!holdsOnlyCopy) await removeWorktree(location);
  if (work.cleansUp === 'branch') await deleteBranch(location, order.from);
  // Right after a merge, the rest of the queue wants its checkout as it is.
  if (!work.cleansUp) await new CheckoutPool(step.home).removeLastUsedBy(step.job.key.runId);
  await removeTree(temporaryFolder(step.home, step.job.key.runId));
  const head = (await repositories.tip(location.repo, location.branch)) ?? order.from;
  return { kind: 'release', head, moved, ...saved };
}

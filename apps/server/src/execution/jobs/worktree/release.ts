import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { nameSome } from '@countersign/shared/wording';
import type { Work } from '../../../core/model/jobs.ts';
import { leavesWorkUncommitted, type StepResult } from '../../../core/model/results.ts';
import { deleteBranch } from '../../../workspace/branches/delete-branch.ts';
import { restoreRefusedWork } from '../../../workspace/commits/refused-work.ts';
import { keepAsRef } from '../../../workspace/commits/restore.ts';
import { snapshot } from '../../../workspace/commits/staging.ts';
import { removeTree } from '../../../workspace/files/folders.ts';
import { repositories } from '../../../workspace/history/git-repositories.ts';
import { reclaimWorktree } from '../../../workspace/outside-changes.ts';
import { findSubmoduleWork } from '../../../workspace/submodules/submodules.ts';
import { moveUnsavedFiles } from '../../../workspace/unsaved-files.ts';
import type { Worktree } from '../../../workspace/worktree.ts';
import { isHalfMade, removeWorktree } from '../../../workspace/worktree-lifecycle.ts';
import { CheckoutPool } from '../../checkouts/pool.ts';
import { type JobContext, temporaryFolder } from '../context.ts';
import { worktreeWithoutSetup } from '../setup/setup.ts';
import type { JobOutcome, RunningStep } from '../step.ts';
import { commit } from './commit.ts';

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

// Merges other work into a run's branch.

import type { Work } from '../../core/model/jobs.ts';
import { leavesWorkUncommitted, type StepResult } from '../../core/model/results.ts';
import { isAncestor } from '../../workspace/ancestry.ts';
import { type CommitOptions, commitWork, writeCommit } from '../../workspace/commits/commit.ts';
import { beginMerge, beginSync, conflictsIn } from '../../workspace/commits/merging.ts';
import { fallbackIdentity } from '../../workspace/config.ts';
import { GitError, gitOptionsOf } from '../../workspace/git.ts';
import { repositories } from '../../workspace/history/git-repositories.ts';
import { updateSubmodules } from '../../workspace/submodules/submodules.ts';
import type { Worktree } from '../../workspace/worktree.ts';
import { withCleanCheckout } from '../checkouts/lent-checkout.ts';
import type { JobContext } from './context.ts';
import { NO_HOOKS } from './hooks/hooks.ts';
import { worktreeForCommit, worktreeWithoutSetup } from './setup/setup.ts';
import type { JobOutcome, RunningStep } from './step.ts';
import { commit } from './worktree/commit.ts';

type SyncWork = Extract<Work, { kind: 'sync' }>;
type Synced = JobOutcome<Extract<StepResult, { kind: 'sync' }>>;

/** Signed if the user's commits are, but without hooks, as git's own merges do not run these. */
export const mergeCommitOptions = (step: RunningStep, base: string): CommitOptions => ({
  base,
  hooks: NO_HOOKS,
  secrets: step.secrets,
  timeoutMs: step.job.workplace.commandTimeoutMs,
  signOff: step.job.workplace.signOff ?? false,
  finishNow: step.cancelled,
});

async function concludeMerge(step: RunningStep, worktree: Worktree, from: string, message: string): Promise<Synced> {
  const order = { message, from, listChangesSince: null };
  const { status, head, output, provisional } = await commitWork(worktree, order, mergeCommitOptions(step, from));
  if (leavesWorkUncommitted(status)) throw new GitError(['merge'], output);
  return { kind: 'sync', head, conflicts: [], provisional };
}

async function mergeIntoBranch(step: RunningStep, context: JobContext, work: SyncWork): Promise<Synced> {
  const { repo, branch, base } = step.job.workplace;
  let head = (await repositories.tip(repo, branch)) ?? base;
  const worktree = await worktreeForCommit(step, context, head);
  const isRepeat = worktree.isMerging && worktree.notes.merging === work.commit;
  if (!isRepeat) {
    worktree.notes.record({ merging: null });
    const order = { message: 'chore: keep work done before the merge', from: head, listChangesSince: null };
    const kept = await commit(step, context, order);
    // The merge would bury a provisional commit.
    if (kept.provisional) step.cancelled.throwIfAborted();
    if (leavesWorkUncommitted(kept.status)) throw new Error(kept.output);
    if (kept.submodules?.isCommitted) throw new Error(kept.submodules.listing);
    head = kept.head;
    await beginSync(worktree, work.commit);
  }
  await updateSubmodules(worktree, head);
  const conflicts = await conflictsIn(worktree);
  return conflicts.length === 0 ? concludeMerge(step, worktree, head, work.message) : { kind: 'sync', head, conflicts };
}

/**
 * What to merge so that `commit` takes the place of `old`. After a rebase it no longer descends from `old`, and merging
 * it alone would keep whatever it has dropped since.
 */
async function inPlaceOf(worktree: Worktree, old: string, { commit, message }: SyncWork): Promise<string> {
  if (await worktree.isAncestor(old, commit)) return commit;
  const config = fallbackIdentity(await worktree.config());
  return worktree.git(['commit-tree', '--no-gpg-sign', '-p', old, '-p', commit, `${commit}^{tree}`], {
    input: message,
    config,
  });
}

/** The commit to merge into the branch. Unless it conflicts with the run's base, it holds that too, and is the new base. */
async function replacement(step: RunningStep, context: JobContext, work: SyncWork, old: string): Promise<string> {
  const { base } = step.job.workplace;
  const runWorktree = await worktreeWithoutSetup(step, context, base);
  const begun = runWorktree.isMerging && runWorktree.notes.merging;
  // An earlier try of this job has made it already.
  if (begun && (await runWorktree.isAncestor(work.commit, begun))) return begun;
  const mended = await inPlaceOf(runWorktree, old, { ...work, message: step.scrub(work.message) });
  if (await runWorktree.isAncestor(mended, base)) return base;
  if (await runWorktree.isAncestor(base, mended)) return mended;
  return withCleanCheckout(step, context, async (checkout) => {
    const { worktree } = checkout.files;
    await checkout.checkOut(base);
    if ((await beginMerge(worktree, mended)).length > 0) return mended;
    if (await writeCommit(worktree, work.message, mergeCommitOptions(step, base))) step.cancelled.throwIfAborted();
    return worktree.git(['rev-parse', 'HEAD']);
  });
}

/** Where the base cannot follow, it stays, and the merged work is reviewed with the run's own. */
export async function sync(step: RunningStep, context: JobContext, work: SyncWork): Promise<Synced> {
  if (work.replaces === undefined) return mergeIntoBranch(step, context, work);
  const merged = await replacement(step, context, work, work.replaces);
  const result = await mergeIntoBranch(step, context, { ...work, commit: merged });
  // During a conflict no branch holds a commit that was made here, so the server may never get it.
  const isKnown = result.conflicts.length === 0 || merged === work.commit;
  return isKnown && (await isAncestor(step.job.workplace.base, merged, gitOptionsOf(context.location)))
    ? { ...result, base: merged }
    : result;
}

import type { CommitOrder, Work } from '../../../core/model/jobs.ts';
import type { Restore } from '../../../core/model/plan-facts.ts';
import type { CommitResult } from '../../../core/model/results.ts';
import { commitWork } from '../../../workspace/commits/commit.ts';
import { provisionalCommit } from '../../../workspace/commits/provisional.ts';
import { keepRefusedWork, restoreRefusedWork } from '../../../workspace/commits/refused-work.ts';
import { restoreFiles } from '../../../workspace/commits/restore.ts';
import { reclaimWorktree } from '../../../workspace/outside-changes.ts';
import type { Worktree } from '../../../workspace/worktree.ts';
import type { JobContext } from '../context.ts';
import { RepositoryHooks } from '../hooks/hooks.ts';
import { readyWorktree, worktreeForCommit, worktreeWithoutSetup } from '../setup/setup.ts';
import type { RunningStep } from '../step.ts';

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

import type { Work } from '../../../core/model/jobs.ts';
import { rewind } from '../../../workspace/commits/restore.ts';
import { reclaimWorktree } from '../../../workspace/outside-changes.ts';
import { updateSubmodules } from '../../../workspace/submodules/submodules.ts';
import type { JobContext } from '../context.ts';
import { worktreeWithoutSetup } from '../setup/setup.ts';
import type { JobOutcome, RunningStep } from '../step.ts';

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

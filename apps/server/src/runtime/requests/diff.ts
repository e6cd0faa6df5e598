import { baseOf, type Diff, WORKTREE } from '@countersign/shared';
import { workplaceOf } from '../../core/jobs/work.ts';
import { Refusal } from '../../core/model/refusal.ts';
import type { RunRecord } from '../../core/model/run.ts';
import type { Executor } from '../../execution/executor.ts';
import type { Runtime } from '../runtime.ts';

function knownCommit(run: RunRecord, commit: string): string {
  const known = [run.base, ...run.work.heads.flatMap(({ head, base }) => [head, base])].find(
    (head) => commit.length >= 7 && head.startsWith(commit),
  );
  if (!known) throw new Refusal('invalid', `"${commit}" is neither the run's base nor one of its heads.`);
  return known;
}

/** The run's change between two of its commits, or from one of them to its worktree. */
export async function diffOf(
  { runs, evidence, machine }: Runtime,
  executor: Executor,
  run: RunRecord,
  { from, to }: { from: string | undefined; to: string | undefined },
): Promise<Diff> {
  const end = to === WORKTREE ? to : knownCommit(run, to ?? run.head);
  const start = knownCommit(run, from ?? baseOf({ base: run.base, heads: run.work.heads }, end));
  if (end !== WORKTREE) return evidence.diff(run.repo, start, end);
  const request = { runId: run.id, workplace: workplaceOf(run), from: start };
  const edits = await executor.diffWorktree(request, machine.surroundingsOf(run));
  return edits ?? { ...(await evidence.diff(run.repo, start, runs.get(run.id).head)), to: end };
}

import type { StepResult } from './results.ts';
import type { RunRecord } from './run.ts';
import type { Step } from './steps.ts';

/** After "Update branch" or a rebase on the forge, the base moves too, or the diff would hold other people's work. */
export function afterAdopting({ pullRequest, adopted, base }: RunRecord, commit: string): Partial<RunRecord> {
  return pullRequest?.head === commit ? { adopted: [...adopted, commit], base: pullRequest.laterBase ?? base } : {};
}

export function afterSync(
  run: RunRecord,
  { order }: Step,
  { conflicts }: Extract<StepResult, { kind: 'sync' }>,
): Partial<RunRecord> {
  if (order.kind !== 'sync') return {};
  return {
    ...(order.movesBase
      ? { base: order.commit, forkPoint: order.commit }
      : { adopted: [...run.adopted, order.commit], ...afterAdopting(run, order.commit) }),
    conflicts,
    // A merge that stopped at a conflict is concluded by the next commit.
    uncommitted: conflicts.length > 0 ? { status: 'unknown', output: '' } : null,
  };
}

export function afterForge(
  { order, head }: Step,
  { failure }: Extract<StepResult, { kind: 'forge' }>,
): Partial<RunRecord> {
  if (failure !== null || order.kind !== 'forge') return {};
  return { pullRequestIsFresh: true, ...(order.action === 'publish' && { published: head }) };
}

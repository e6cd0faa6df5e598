// Brings another run's work into a run that has already begun.
import type { Work } from '../../core/model/jobs.ts';
import { isAncestor } from '../../workspace/fast-forward.ts';
import type { JobContext } from './context.ts';
import { sync } from './merge.ts';
import type { JobOutcome, RunningStep } from './step.ts';

/** Merges the commit into the branch and into the run's base, so that the run's diff stays its own work. */
export async function takeIn(
  step: RunningStep,
  context: JobContext,
  work: Extract<Work, { kind: 'sync' }>,
): Promise<JobOutcome> {
  const { base } = step.job.workplace;
  const result = await sync(step, context, work);
  return {
    ...result,
    base: (await isAncestor(context.location, base, work.commit)) ? work.commit : base,
  } as JobOutcome;
}

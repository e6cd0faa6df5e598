import type { PrepareWork } from '../../../core/model/jobs.ts';
import type { PrepareResult } from '../../../core/model/results.ts';
import { isTemporaryError } from '../../../core/patterns/temporary-errors.ts';
import { GitError } from '../../../workspace/git.ts';
import { SetupFailure } from '../../../workspace/setup/setup-failure.ts';
import { describeUnmetPins } from '../../pins/pinned-tools.ts';
import { describeLeftOut } from '../../search-paths.ts';
import type { JobContext } from '../context.ts';
import { readyWorktree } from '../setup/setup.ts';
import { restartIfUntouched } from '../setup/starting-commit.ts';
import { commandVariables, machineVariables } from '../shell.ts';
import type { JobOutcome, RunningStep } from '../step.ts';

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

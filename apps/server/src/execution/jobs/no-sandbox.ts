// What becomes of a job on a machine that has no sandbox, or loses it while the job runs.
import type { SandboxProblem } from '@countersign/shared';
import { noSandboxCause } from '@countersign/shared/wording';
import { type AbortedResult, leavesWorkUncommitted } from '../../core/model/results.ts';
import { NoSandboxError, sandboxProblem } from '../sandbox/availability.ts';
import { type JobContext, type JobContextOptions, openJobContext } from './context.ts';
import type { JobOutcome, RunningStep } from './step.ts';

export const refusedWithoutSandbox = (noSandbox: SandboxProblem): JobOutcome<AbortedResult> => ({
  kind: 'aborted',
  exit: 'crashed',
  message: noSandboxCause(noSandbox),
  noSandbox,
});

/**
 * For tidying up, which runs only git. Without a sandbox that can still be done, unless git has a filter or a merge
 * driver to run: asking to confine anything then throws.
 */
export async function openGitOnlyContext(options: JobContextOptions): Promise<JobContext> {
  try {
    return await openJobContext(options);
  } catch (error) {
    if (!(error instanceof NoSandboxError)) throw error;
    const refuse = (): never => {
      throw error;
    };
    const context = await openJobContext({ ...options, surroundings: { ...options.surroundings, sandbox: 'off' } });
    return { ...context, location: { ...context.location, confinement: refuse }, confine: refuse, inCheckout: refuse };
  }
}

/** Whether the outcome is one that a process which never started would give, and holds nothing that must be kept. */
function mayBeFailureToStart(outcome: JobOutcome, { job: { work } }: RunningStep): boolean {
  switch (outcome.kind) {
    case 'agent': {
      const { exit, telemetry, commit } = outcome;
      const hasWorked = telemetry.turns > 0 || (commit !== null && work.kind === 'agent' && commit.head !== work.head);
      return (exit === 'crashed' || exit === 'not_installed') && !hasWorked;
    }
    case 'prepare':
      return outcome.failure !== null;
    case 'verify':
      return outcome.status === 'failed' || outcome.status === 'error';
    case 'prove':
      return true;
    case 'reproduce':
      return outcome.results.some((result) => result.outcome !== 'passes');
    case 'commit':
      return leavesWorkUncommitted(outcome.commit.status);
    case 'merge':
      return outcome.status === 'checks_failed';
    case 'aborted':
      return outcome.exit === 'crashed' && !outcome.noSandbox;
    default:
      return false;
  }
}

/**
 * If the sandbox stops working in the middle of a job, every later process fails to start. That must not pass for a
 * failing check, a hook's refusal or a broken agent, which would cost a try.
 */
export async function discountLostSandbox(step: RunningStep, outcome: JobOutcome): Promise<JobOutcome> {
  const findProblem = (): Promise<SandboxProblem | null> =>
    sandboxProblem(step.launch.surroundings.sandbox, step.launch.env);
  if (mayBeFailureToStart(outcome, step)) {
    const problem = await findProblem();
    return problem ? refusedWithoutSandbox(problem) : outcome;
  }
  // The call's answer and spend are kept. Its work stays in the worktree, for a commit step.
  if (outcome.kind === 'agent' && outcome.commit && leavesWorkUncommitted(outcome.commit.status))
    return (await findProblem()) ? { ...outcome, commit: null } : outcome;
  return outcome;
}

// What becomes of a job that fails because of its machine: a broken sandbox, a full disk, a missing repository.

import { type AbortedResult, leavesWorkUncommitted } from '../../core/model/results.ts';
import { commonDirOf } from '../../workspace/layout.ts';
import { MissingRepository } from '../../workspace/missing-repository.ts';
import { diskFault } from '../machine-faults.ts';
import { sandboxProblem } from '../sandbox/availability.ts';
import { refusedWithoutSandbox } from './no-sandbox.ts';
import type { JobOutcome, RunningStep } from './step.ts';

export const stoppedByFault = (message: string): JobOutcome<AbortedResult> => ({
  kind: 'aborted',
  exit: 'crashed',
  message,
  isMachineFault: true,
});

export const withoutRepository = ({ message }: MissingRepository): JobOutcome<AbortedResult> => ({
  ...stoppedByFault(message),
  lacksRepository: true,
});

/** Whether a machine in trouble would give this outcome, and it holds nothing that must be kept. */
function mayComeFromFault(outcome: JobOutcome, { job: { work } }: RunningStep): boolean {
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

    case 'combine':
      return outcome.status === 'refused';
    case 'aborted':
      return outcome.exit === 'crashed' && !outcome.noSandbox && !outcome.isMachineFault;
    default:
      return false;
  }
}

/** What git or the runner itself said of a failure. A command's own failure is examined as it happens. */
function wordsOf(outcome: JobOutcome): string {
  if (outcome.kind === 'prepare') return `${outcome.failure?.message}\n${outcome.failure?.output}`;
  if (outcome.kind === 'commit' || outcome.kind === 'agent') return outcome.commit?.output ?? '';
  return 'message' in outcome ? outcome.message : '';
}

async function findFault(step: RunningStep, outcome: JobOutcome): Promise<JobOutcome<AbortedResult> | null> {
  const { repo } = step.job.workplace;
  if (!commonDirOf(repo)) return withoutRepository(new MissingRepository(repo));
  const fault = step.fault ?? (outcome.kind === 'prove' ? null : diskFault(step.folders, wordsOf(outcome)));
  if (fault) return stoppedByFault(fault);
  const problem = await sandboxProblem(step.launch.surroundings, step.launch.env);
  return problem && refusedWithoutSandbox(problem);
}

/** The machine's trouble must not pass for a failing check, a hook's refusal or a broken agent, which would cost a try. */
export async function unlessMachineFault(step: RunningStep, outcome: JobOutcome): Promise<JobOutcome> {
  if (mayComeFromFault(outcome, step)) return (await findFault(step, outcome)) ?? outcome;
  // The call's answer and spend are kept. Its work stays in the worktree, for a commit step.
  if (outcome.kind === 'agent' && outcome.commit && leavesWorkUncommitted(outcome.commit.status))
    return (await findFault(step, outcome)) ? { ...outcome, commit: null } : outcome;
  return outcome;
}

import type { Work } from '../../core/model/jobs.ts';
import type { AbortedResult, StepResult } from '../../core/model/results.ts';
import { followRename } from '../../workspace/branches/branch-rename.ts';
import { MissingRepository } from '../../workspace/missing-repository.ts';
import { copiesOfRun } from '../../workspace/setup/copied-files.ts';
import { describeError } from '../failed-results.ts';
import { faultBehind } from '../machine-faults.ts';
import { NoSandboxError } from '../sandbox/availability.ts';
import { callAgent } from './agent/agent.ts';
import { checkBase } from './checks/base-check.ts';
import { prove } from './checks/prove.ts';
import { reproduce } from './checks/reproduce.ts';
import { verify } from './checks/verify.ts';
import { type JobContext, openJobContext } from './context.ts';
import { stoppedByFault, unlessMachineFault, withoutRepository } from './fault-results.ts';
import { prePush } from './hooks/pre-push.ts';
import { combine } from './merge-queue/combine.ts';
import { land } from './merge-queue/land.ts';
import { openGitOnlyContext, refusedWithoutSandbox } from './no-sandbox.ts';
import { readyWorktree } from './setup/setup.ts';
import type { JobOutcome, RunningStep } from './step.ts';
import { sync } from './sync.ts';
import { commitLeftWork } from './worktree/commit.ts';
import { prepare } from './worktree/prepare.ts';
import { release } from './worktree/release.ts';
import { undo } from './worktree/undo.ts';

/** Before the step prints or commits anything, its branch gets its name, and it learns the secrets of the copied files. */
async function withBranchAndSecrets(step: RunningStep, opening: Promise<JobContext>): Promise<JobContext> {
  const context = await opening;
  const { repo, env, branch } = context.location;
  await followRename({ cwd: repo, env }, branch, step.job.workplace.formerBranches);
  const copies = await copiesOfRun(context.location, step.job.workplace.copy);
  if (copies.length > 0) step.learnSecretsIn(copies);
  return context;
}

async function outcomeOf(step: RunningStep): Promise<JobOutcome> {
  const { home, marker, launch } = step;
  const { key, workplace, work } = step.job;
  const options = {
    ...launch,
    ...workplace,
    env: launch.env,
    home,
    marker,
    runId: key.runId,
    stepNetwork: step.network,
  };
  const open = (): Promise<JobContext> => withBranchAndSecrets(step, openJobContext(options));
  if (work.kind === 'prepare') return prepare(step, open, work);
  if (work.kind === 'release')
    return release(step, await withBranchAndSecrets(step, openGitOnlyContext(options)), work);

  const context = await open();
  switch (work.kind) {
    case 'agent':
      return callAgent(step, context, work);
    case 'verify':
      return verify(step, context, work);
    case 'prove':
      return prove(step, context, work);
    case 'reproduce':
      return reproduce(step, context, work);
    case 'base_check':
      return checkBase(step, context, work.commands, work.fresh);
    case 'commit':
      return { kind: 'commit', commit: await commitLeftWork(step, context, work) };
    case 'pre_push':
      return prePush(step, context, work);
    case 'combine':
      return combine(step, context, work);
    case 'land':
      return land(step, context, work);
    case 'sync':
      return sync(step, context, work);
    case 'rebuild':
      await readyWorktree(step, context, work.head);
      return { kind: 'rebuild' };
    case 'undo':
      return undo(step, context, work);
    default:
      throw new Error(`This runner is too old for the job ${JSON.stringify((work satisfies never as Work).kind)}.`);
  }
}

export function crashedWith(error: unknown): JobOutcome<AbortedResult> {
  if (error instanceof MissingRepository) return withoutRepository(error);
  const fault = faultBehind(error);
  return fault ? stoppedByFault(fault) : { kind: 'aborted', exit: 'crashed', message: describeError(error) };
}

function aborted({ endReason }: RunningStep, error: unknown): JobOutcome {
  if (endReason?.exit === 'stopped' || endReason?.exit === 'interrupted' || endReason?.exit === 'budget') {
    return { kind: 'aborted', exit: endReason.exit, message: endReason.message };
  }
  if (error instanceof NoSandboxError) return refusedWithoutSandbox(error.problem);
  return crashedWith(error);
}

/** Does a step's job. Never rejects: an error becomes an `aborted` result. */
export async function perform(step: RunningStep): Promise<StepResult> {
  const outcome = await outcomeOf(step).catch((error) => aborted(step, error));
  return step.resultOf(await unlessMachineFault(step, outcome).catch((error) => aborted(step, error)));
}

import type { Work } from '../../core/model/jobs.ts';
import type { StepResult } from '../../core/model/results.ts';
import { SetupFailure } from '../../workspace/checkout.ts';
import { callAgent } from './agent.ts';
import { type Bench, openBench } from './bench.ts';
import { commit, prepare, release, undo } from './git-jobs.ts';
import { merge, sync } from './merge.ts';
import type { Outcome, Step } from './step.ts';
import { checkBase, verify } from './verify.ts';

async function outcomeOf(step: Step): Promise<Outcome> {
  const { home, marker, launch } = step;
  const { key, workplace, work } = step.job;
  const open = (): Promise<Bench> =>
    openBench({ ...launch, ...workplace, env: launch.env, home, marker, runId: key.runId });
  if (work.kind === 'prepare') return prepare(step, open, work.include);

  const bench = await open();
  switch (work.kind) {
    case 'agent':
      return callAgent(step, bench, work);
    case 'verify':
      return verify(step, bench, work);
    case 'base_check':
      return checkBase(step, bench, work.commands, work.fresh);
    case 'commit':
      return { kind: 'commit', commit: await commit(step, bench, work.order) };
    case 'merge':
      return merge(step, bench.scratch(), work);
    case 'sync':
      return sync(step, bench, work);
    case 'undo':
      return undo(step, bench, work.to);
    case 'release':
      return release(step, bench, work);
    default:
      throw new Error(`This runner is too old for the job ${JSON.stringify((work satisfies never as Work).kind)}.`);
  }
}

export function explain(error: unknown): string {
  if (error instanceof SetupFailure) return `${error.message}\n${error.output}`.trim();
  const { code, message = String(error) } = error as NodeJS.ErrnoException;
  return code === 'ENOSPC' || code === 'EDQUOT'
    ? `The disk is full. Free some space, then resume the run. (${message})`
    : message;
}

function aborted({ ending }: Step, error: unknown): Outcome {
  if (ending?.exit === 'stopped' || ending?.exit === 'interrupted' || ending?.exit === 'budget') {
    return { kind: 'aborted', exit: ending.exit, message: ending.message };
  }
  return { kind: 'aborted', exit: 'crashed', message: explain(error) };
}

/** Does a step's job, to a result whatever happens. */
export async function perform(step: Step): Promise<StepResult> {
  return step.resultOf(await outcomeOf(step).catch((error) => aborted(step, error)));
}

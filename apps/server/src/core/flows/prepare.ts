import {
  ask,
  done,
  type FlowContext,
  type FlowMove,
  flow,
  hold,
  question,
  questionWithCause,
  to,
} from '../decision/flow.ts';
import type { HoldReason } from '../model/position.ts';
import type { RunRecord } from '../model/run.ts';
import { isAgentStep, isBaseCheck } from '../model/steps.ts';
import { whyNoStepMayStart } from '../policy/admission.ts';
import { tooFewReviewers } from '../policy/agents/reviewers.ts';
import { hasLandedOnBaseOf, isUntouched } from '../policy/base.ts';
import { baseChecks, cannotStart, checksOf, cureForMissingPackage, firstFailure } from '../policy/checks.ts';
import {
  heldCommit,
  holdsWorkOf,
  isFinished,
  isGivenUp,
  isTakenBack,
  landedWorkIn,
  noteFlaggedWork,
  whatBecameOf,
} from '../policy/dependencies.ts';
import { lensesOf } from '../policy/rounds.ts';
import { dueTestTrial } from '../policy/test-command.ts';
import { type OperationResult, operation } from './operation.ts';

type Stages = { worktree: OperationResult; base: OperationResult };

/** Makes the worktree, and looks for a missing reviewer or a failing base before any agent is paid. */
export const prepare = flow<null, Stages, null>('prepare', {
  start: next,
  after: {
    worktree(c, outcome) {
      const failure = outcome.kind === 'prepare' ? outcome.failure : null;
      return failure ? ask(questionWithCause('setup_failed', failure.message, failure.output)) : next(c);
    },
    base: next,
  },
});

const offersNoWork = (dependency: RunRecord): boolean => isGivenUp(dependency) || isTakenBack(dependency);

function next(c: FlowContext): FlowMove<Stages, null> {
  const dependencies = isUntouched(c.run) ? c.run.after.map(c.world.run) : [];
  const missing = dependencies.filter((each) => !holdsWorkOf(c.run, each));
  if (c.run.work.prepared && !missing.every(offersNoWork)) c.emit({ type: 'dependency_resumed' });

  const { run, world } = c;
  if (!run.work.prepared) {
    c.enter('prepare');
    // The wait for a slot is here too, so that the dependencies are taken as they are when the step starts.
    const why = awaitDependencies(run, missing) ?? whyNoStepMayStart(c);
    if (why) return hold(why);
    noteFlaggedWork(c, dependencies.filter(isFinished));
    // A worktree that starts again from a later base needs once more what it already held.
    const include = dependencies.flatMap((each) => (isFinished(each) ? each.head : (heldCommit(run, each) ?? [])));
    const landed = dependencies.filter((each) => hasLandedOnBaseOf(run, each)).map(({ head }) => head);
    const landedWithin = dependencies.flatMap((each) => landedWorkIn({ run: each, world }));
    const known = { ...(landed.length > 0 && { landed }), ...(landedWithin.length > 0 && { landedWithin }) };
    return to('worktree', operation({ kind: 'prepare', include, ...known }));
  }
  if (run.steps.some(isAgentStep)) return tryTest(run);
  const noReviewer = lensesOf(run).length > 0 ? tooFewReviewers(run, world) : null;
  return noReviewer ? hold(noReviewer) : checkBase(c);
}

function awaitDependencies(run: RunRecord, missing: RunRecord[]): HoldReason | null {
  const ended = missing.find(offersNoWork);
  if (ended && !run.operator.waived.includes('dependency_failed')) {
    const detail = `This run comes after "${ended.title}", which ${whatBecameOf(ended)}. Resume to go on without its work.`;
    return question('dependency_failed', detail);
  }
  const pending = missing
    .filter((each) => !isFinished(each) && !offersNoWork(each))
    .map(({ title, operator }) => `"${title}"${operator.archived ? ' (archived)' : ''}`);
  return pending.length > 0
    ? { state: 'waiting', reason: 'dependency', detail: `Waiting for ${pending.join(', ')}.` }
    : null;
}

function tryTest(run: RunRecord): FlowMove<Stages, null> {
  const trial = dueTestTrial(run);
  return trial ? to('base', operation({ kind: 'base_check', fresh: false, trial })) : done(null);
}

function checkBase({ run }: FlowContext): FlowMove<Stages, null> {
  if (baseChecks(run).length === 0 || run.checks.base === 'passed') return tryTest(run);
  const earlier = run.steps.findLast(isBaseCheck);
  if (run.checks.base === 'unchecked')
    return to('base', operation({ kind: 'base_check', fresh: earlier?.base === run.base }));
  if (run.operator.waived.includes('base_failing')) return tryTest(run);
  // Someone has committed by hand, perhaps to mend what fails.
  if (run.head !== run.base) return tryTest(run);
  const check = firstFailure(checksOf(earlier));
  if (check?.status === 'error') return ask(cannotStart(check));
  const detail =
    check?.cutShort === 'timeout'
      ? `The check \`${check.command}\` timed out after ${run.settings.verifyTimeout} on the base, before any change. Reconfigure with a longer verifyTimeout or other checks, or resume to go on regardless.`
      : `The check \`${check?.command}\` already fails on the base, before any change. Mend the base and resume, resume to go on regardless, or reconfigure the checks.${cureForMissingPackage(check)}`;
  return ask(question('base_failing', detail, check?.output));
}

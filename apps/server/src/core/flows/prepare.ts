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
import { whyNoStepMayStart } from '../policy/admission.ts';
import { baseChecks, cannotStart, checksOf, firstFailure } from '../policy/checks.ts';
import { authorOf, tooFewReviewers } from '../policy/reviewers.ts';
import { lensesOf } from '../policy/rounds.ts';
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

function next(c: FlowContext): FlowMove<Stages, null> {
  const { run, world } = c;
  if (!run.work.prepared) {
    c.enter('prepare');
    // The wait for a slot is here too, so that the dependencies are taken as they are when the step starts.
    const holdReason = awaitDependencies(c) ?? whyNoStepMayStart(c);
    if (holdReason) return hold(holdReason);
    const unfit = world.dependencies.find(({ needsOperatorToLand }) => needsOperatorToLand);
    if (unfit && run.work.heads.length === 0)
      c.emit({
        type: 'obstacle_inherited',
        obstacle: `it holds the work of "${unfit.title}", which may not land unattended`,
      });
    const include = world.dependencies.flatMap(({ state, head }) =>
      state === 'ready' || state === 'merged' ? head : [],
    );
    return to('worktree', operation({ kind: 'prepare', include: run.work.heads.length > 0 ? [] : include }));
  }
  if (run.steps.some(({ order }) => order.kind === 'agent')) return done(null);
  const noReviewer = lensesOf(run).length > 0 ? tooFewReviewers(run, world, authorOf(run, world)) : null;
  return noReviewer ? hold(noReviewer) : checkBase(c);
}

function awaitDependencies({ run, world }: FlowContext): HoldReason | null {
  if (run.steps.length > 0) return null;
  const unfinished = world.dependencies.filter(({ state }) => state !== 'ready' && state !== 'merged');
  const ended = unfinished.find(({ state }) => state === 'stopped' || state === 'rejected');
  if (ended && !run.operator.waived.includes('dependency_failed')) {
    const detail = `"${ended.title}" was ${ended.state}, and this run comes after it. Resume to go on without its work.`;
    return question('dependency_failed', detail);
  }
  const pending = unfinished.flatMap(({ state, title }) =>
    state === 'stopped' || state === 'rejected' ? [] : `"${title}"`,
  );
  return pending.length > 0
    ? { state: 'waiting', reason: 'dependency', detail: `Waiting for ${pending.join(', ')}.` }
    : null;
}

function checkBase({ run }: FlowContext): FlowMove<Stages, null> {
  if (baseChecks(run).length === 0 || run.checks.base === 'passed' || run.operator.waived.includes('base_failing'))
    return done(null);
  // Someone has worked in the worktree by hand, so it no longer shows how the base fares.
  if (run.head !== run.base || run.work.uncommitted) return done(null);
  const earlier = run.steps.findLast(({ order }) => order.kind === 'base_check');
  if (run.checks.base === 'unchecked')
    return to('base', operation({ kind: 'base_check', fresh: earlier !== undefined }));
  const check = firstFailure(checksOf(earlier));
  if (check?.status === 'error') return ask(cannotStart(check));
  const detail = `The check \`${check?.command}\` already fails on the base, before any change. Resume to go on regardless, or reconfigure the checks.`;
  return ask(question('base_failing', detail, check?.output));
}

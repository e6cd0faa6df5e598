import { checkName, clip, oneLine, plural } from '@countersign/shared/wording';
import {
  ask,
  done,
  type FlowContext,
  type FlowMove,
  flow,
  type Halt,
  hold,
  question,
  questionWithCause,
  to,
} from '../decision/flow.ts';
import { currentPiece, isPlanning, subjectOf } from '../model/pieces.ts';
import type { RunRecord, WorkFacts } from '../model/run.ts';
import { isWriterStep } from '../model/steps.ts';
import { escalate } from '../policy/agents/escalation.ts';
import { assign } from '../policy/assignments.ts';
import { cannotStart, checksAtHead, failureVerb, firstFailure } from '../policy/checks.ts';
import { heldCommit, holdFor, noteFlaggedWork, type WithdrawnWork, withdrawnWork } from '../policy/dependencies.ts';
import { nameSubmodules, submoduleWorkLeftOut } from '../policy/flags/circumstances.ts';
import { awaitsProof, checksSettled, clearedByOperator, probedCommand, verificationAtHead } from '../policy/gate.ts';
import { lastingRefusal } from '../policy/hook-refusals.ts';
import { noteRetry, warnOnce } from '../policy/notes.ts';
import { areActionsDue, openActions, wereActionsAssigned } from '../policy/plans/handoffs.ts';
import { isRevisionUnmet, reviseForSteers, unheardSteers } from '../policy/revisions.ts';
import { fixLimit } from '../policy/rounds.ts';
import { dueTestTrial } from '../policy/test-command.ts';
import { topFailureOnBase } from '../policy/top-checks.ts';
import { stepsInSeries } from '../policy/tries.ts';
import { agentCall, type CallEnd } from './agent-call.ts';
import { foreignHead, forge, mustReadPullRequest } from './forge.ts';
import { type OperationResult, operation } from './operation.ts';
import { prepare } from './prepare.ts';

const MAX_UNSETTLED = 3;

interface Input {
  until: 'committed' | 'verified';
}
type Stages = {
  prepare: null;
  forge: null;
  write: CallEnd;
  commit: OperationResult;
  takeIn: OperationResult;
  verify: OperationResult;
  base: OperationResult;
  prove: OperationResult;
};
type C = FlowContext<Input>;
type Next = FlowMove<Stages, null>;

export const isWorkOwed = (run: RunRecord): boolean =>
  run.work.assignment !== null || run.work.uncommitted !== null || !run.work.prepared || isRevisionUnmet(run);

export const agentsFailed = (why: string): Halt =>
  ask(
    questionWithCause(
      'agent_failed',
      'Every agent that could do this work failed at it. What they wrote is kept.',
      why,
    ),
  );

/** Has whatever writing is owed done, committed, verified and probed, with fixes for as long as they are allowed. */
export const work = flow<Input, Stages, null>('work', {
  start: next,
  after: {
    write: (c, end) => (end.is === 'answered' ? next(c) : agentsFailed(end.why)),
    prepare: next,
    forge: next,
    commit: next,
    takeIn: next,
    verify: next,
    base: next,
    prove: next,
  },
});

function next(c: C): Next {
  const { run } = c;
  if (run.work.blocked !== null)
    return ask(question('agent_blocked', `The agent asks: ${run.work.blocked}`, run.work.blocked));
  if (!run.work.prepared || dueTestTrial(run)) return to('prepare', prepare(null));
  const withdrawn = withdrawnWork(c);
  if (withdrawn?.is === 'rejected') return hold(holdFor(withdrawn));
  if (run.work.uncommitted?.status === 'provisional') return to('commit', operation({ kind: 'commit' }));
  // A foreign push is taken in only over a clean worktree.
  const reads = (run.work.assignment?.role === 'rework' && mustReadPullRequest(run)) || foreignHead(run) !== null;
  if (reads && !run.work.uncommitted) return to('forge', forge('inspect'));
  if (run.work.assignment) {
    const { role, lens, task } = run.work.assignment;
    return to('write', agentCall({ role, lens, task, part: null, round: null, seat: 1, subject: subjectOf(run) }));
  }
  if (run.work.uncommitted) return commitOrFix(c, run.work.uncommitted);
  const inSubmodule = settleSubmodules(c);
  if (inSubmodule) return inSubmodule;
  if (isRevisionUnmet(run)) return revisionChangedNothing(run);
  if (c.input.until === 'committed' || isPlanning(run)) return done(null);
  // Until the last piece is done, its next writer hears the steers, and its own diff must not hold other work.
  if (!currentPiece(run)) {
    if (withdrawn) return withdrawn.is === 'mended' ? takeIn(c, withdrawn) : hold(holdFor(withdrawn));
    if (unheardSteers(run).length > 0) return passOnSteers(c);
    if (areActionsDue(run)) return finishActions(c);
  }
  if (!run.work.differsFromBase && !currentPiece(run) && !clearedByOperator(run)) return nothingChanged(run);
  if (!checksSettled(run)) return check(c);
  const command = probedCommand(run);
  if (command === null || !awaitsProof(run)) return done(null);
  c.enter('verify');
  return to('prove', operation({ kind: 'prove', command }));
}

function nothingChanged(run: RunRecord): Halt {
  if (run.work.heads.at(-1)?.stepId === null)
    return ask(question('no_change', 'The branch was moved by hand, and now holds no change of its own.'));
  const said = run.steps.findLast(isWriterStep)?.summary ?? '';
  return ask(question('no_change', `The agent changed nothing. It said: ${clip(said, 500) || 'nothing.'}`, said));
}

function revisionChangedNothing(run: RunRecord): Halt {
  const said = isPlanning(run) ? '' : (run.steps.findLast(isWriterStep)?.summary ?? '');
  const detail = isPlanning(run)
    ? 'The planner was asked for a revision, and gave the same plan again.'
    : `The writer was asked for a revision, and changed nothing. It said: ${clip(said, 500) || 'nothing.'}`;
  return ask(question('revision_unchanged', detail, said));
}

/** A writer gets one call for the actions that the tasks have left open. What is open after that is an operator's. */
function finishActions(c: C): Next {
  if (!wereActionsAssigned(c.run)) {
    assign(c, { role: 'rework', cause: 'actions' });
    return next(c);
  }
  const open = openActions(c.run);
  const detail = `Every task is done, and ${plural(open.length, 'action is', 'actions are')} still open.`;
  const list = open.map(({ id, text }) => `- ${id}: ${oneLine(text)}`).join('\n');
  return ask(question('actions_open', detail, `${list}\n\n${c.run.steps.findLast(isWriterStep)?.summary ?? ''}`));
}

function passOnSteers(c: C): Next {
  reviseForSteers(c);
  return next(c);
}

function takeIn(c: C, { dependency }: WithdrawnWork): Next {
  const held = heldCommit(c.run, dependency) ?? dependency.head;
  noteFlaggedWork(c, [dependency]);
  return to(
    'takeIn',
    operation({
      kind: 'sync',
      commit: dependency.head,
      movesBase: false,
      dependency: { id: dependency.id, heldCommit: held },
    }),
  );
}

/** Asks about work inside submodules, unless an operator has chosen to go on without just that work. */
function settleSubmodules(c: C): Halt | null {
  const { submodules, waivedSubmodules } = c.run.work;
  if (!submodules) return null;
  const { listing, fingerprint, isCommitted } = submodules;
  const where = nameSubmodules(submodules);
  if (isCommitted || fingerprint !== waivedSubmodules) {
    const detail = isCommitted
      ? `The branch points to a commit that exists only in its worktree, in ${where}. Push that commit and resume, or revise to have the pointer put back.`
      : `There is work inside ${where}, which this run cannot deliver. Commit and push it there, then resume. Resuming without that leaves it out.`;
    return ask(question('submodule_work', detail, listing));
  }
  warnOnce(c, submoduleWorkLeftOut(submodules));
  return null;
}

function commitOrFix(c: C, { status, output }: NonNullable<WorkFacts['uncommitted']>): Next {
  if (status === 'refused') return fix(c, 'guard', 'The work holds what must not be committed', output);
  if (status === 'rejected') return satisfyHook(c, output);
  if (status === 'unresolved' && (c.run.checks.fixes?.count ?? 0) < fixLimit(c.run))
    return fix(c, 'conflict', 'A conflict is not resolved', output);
  if (status !== 'unknown' && triedToCommit(c.run)) {
    return ask(
      questionWithCause(
        'commit_failed',
        'The work could not be committed. It is kept in the worktree; resume to try again.',
        output,
      ),
    );
  }
  if (neverSettles(c.run)) {
    return ask(
      question(
        'commit_failed',
        'The worktree is changed again after every commit. Find what writes to it, then resume.',
      ),
    );
  }
  return to('commit', operation({ kind: 'commit' }));
}

/** What no change to a file can satisfy gets one fix. After an operator's answer, the commit is tried first. */
function satisfyHook(c: C, output: string): Next {
  const lasting = lastingRefusal(c.run);
  if (lasting && !triedToCommit(c.run)) return to('commit', operation({ kind: 'commit' }));
  if (lasting && (lasting.wasTried || (c.run.checks.fixes?.count ?? 0) >= fixLimit(c.run)))
    return ask(question('commit_failed', lasting.detail, output));
  return fix(c, 'hook', "The repository's commit hook refuses the work", output);
}

const triedToCommit = (run: RunRecord): boolean =>
  stepsInSeries(run).some((step) => isWriterStep(step) || step.order.kind === 'commit');

function neverSettles(run: RunRecord): boolean {
  const checks = stepsInSeries(run).flatMap(({ result }) => (result?.kind === 'verify' ? result.status : []));
  return checks.length >= MAX_UNSETTLED && checks.slice(-MAX_UNSETTLED).every((status) => status === 'unsettled');
}

function check(c: C): Next {
  const verification = verificationAtHead(c.run);
  if (!verification) {
    c.enter('verify');
    return to('verify', operation({ kind: 'verify' }));
  }
  const failure = firstFailure(checksAtHead(c.run));
  if (verification.status === 'error') return ask(cannotStart(failure));
  const problem = `The check \`${checkName(failure?.command ?? '')}\` ${failureVerb(failure)}`;
  const onBase = topFailureOnBase(c.run);
  if (onBase === null) return fix(c, 'checks', problem, failure?.output);
  if (onBase === 'untried') return to('base', operation({ kind: 'base_check', fresh: false, ofTop: true }));
  const detail = `${problem}, and ${failureVerb(onBase)} on the base too. It runs because the work leaves ${c.run.checkedFolder?.path}. Resume to have the writer make it pass, revise to keep the work in that folder, or reconfigure the checks.`;
  return ask(question('base_failing', detail, onBase.output));
}

function fix(c: C, cause: 'checks' | 'guard' | 'hook' | 'conflict', problem: string, output: string | undefined): Next {
  const used = c.run.checks.fixes?.count ?? 0;
  const left = fixLimit(c.run) - used;
  if (left <= 0) {
    const tried = used > 0 ? ` after ${plural(used, 'fix attempt')}` : ', and no fix attempts are allowed';
    return hold(question('checks_failing', `${problem}${tried}.`, output));
  }
  noteRetry(c, 'checks_failed', currentPiece(c.run)?.id ?? null, `${problem}.`);
  assign(c, { role: 'fix', cause, escalated: left === 1 && escalate(c, 'This is the last fix attempt') });
  return next(c);
}

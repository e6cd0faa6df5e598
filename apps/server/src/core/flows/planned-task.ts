import type { TaskNote } from '@countersign/shared';
import { plural } from '@countersign/shared/wording';
import { ask, done, type FlowContext, type FlowMove, flow, hold, question, to } from '../decision/flow.ts';
import { currentPiece } from '../model/pieces.ts';
import type { GateFailure, Piece, Restore } from '../model/plan-facts.ts';
import { assign } from '../policy/assignments.ts';
import { cannotStart, firstFailure } from '../policy/checks.ts';
import { noteRetry } from '../policy/notes.ts';
import {
  changedOnlyTests,
  faultInChanges,
  gateLimit,
  passedEarlyBefore,
  personsHead,
  testsToPutBack,
  testsWritten,
  undoPoint,
} from '../policy/plans/task-gates.ts';
import { returnTests } from '../policy/plans/test-disputes.ts';
import { testCommand } from '../policy/test-command.ts';
import { type OperationResult, operation } from './operation.ts';
import { isWorkOwed, work } from './work.ts';

type Stages = { undo: OperationResult; restore: OperationResult; write: null; test: OperationResult };
type Next = FlowMove<Stages, null>;

/** Writes one planned task: tests that fail, then code that passes them untouched. */
export const plannedTask = flow<null, Stages, null>('plannedTask', {
  start: next,
  after: { undo: next, restore: next, write: next, test: afterTest },
});

function next(c: FlowContext): Next {
  const piece = currentPiece(c.run);
  if (piece?.phase !== 'write_tests' && piece?.phase !== 'implement') return done(null);
  if (piece.undoing) return to('undo', operation({ kind: 'undo', to: undoPoint(c.run, piece) }));
  if (piece.restoring) return to('restore', operation({ kind: 'commit', restore: piece.restoring }));
  if (isWorkOwed(c.run)) return to('write', work({ until: 'committed' }));
  if (piece.waived) return pass(c, piece);
  if (piece.disputed) {
    returnTests(c, piece);
    return next(c);
  }
  if (piece.failure) return retry(c, piece, piece.failure);

  const fault = faultInChanges(c, piece);
  if (fault) return fail(c, fault);
  const hasTests = testCommand(c.run) !== null && (piece.phase === 'write_tests' || piece.tests.length > 0);
  if (!hasTests) return pass(c, piece);
  c.enter('verify');
  return to('test', operation({ kind: 'test', gate: piece.phase === 'write_tests' ? 'red' : 'green' }));
}

function afterTest(c: FlowContext, outcome: OperationResult): Next {
  const piece = currentPiece(c.run);
  if (!piece || outcome.kind !== 'verify' || outcome.status === 'unsettled') return next(c);
  const failure = firstFailure(outcome.checks);
  if (outcome.status === 'error') return ask(cannotStart(failure));
  if (piece.phase === 'write_tests' && !failure) {
    // A person may well write the code with its tests.
    const isAccepted = passedEarlyBefore(piece) || personsHead(c.run, piece) === c.run.head;
    // Code that was set aside shows that there was work to do, whatever the corrected tests say.
    if (isAccepted) return piece.setAside ? pass(c, piece) : takeAsDone(c, piece);
    return fail(c, {
      gate: 'red',
      category: 'tests_not_red',
      detail: 'The new tests pass before the code is written, so they prove nothing',
      output: '',
    });
  }
  if (piece.phase === 'implement' && failure) {
    return fail(c, {
      gate: 'green',
      category: 'tests_not_green',
      detail: 'The tests do not pass',
      output: failure.output,
    });
  }
  return pass(c, piece);
}

function pass(c: FlowContext, piece: Piece): Next {
  if (piece.phase === 'write_tests') {
    const restore = codeToBringBack(c, piece);
    c.emit({ type: 'piece_advanced', phase: 'implement', tests: testsWritten(c, piece) });
    if (restore) c.emit({ type: 'restore_ordered', restore });
    assign(c, { role: 'implement', cause: 'task' });
  } else {
    c.emit({ type: 'piece_advanced', phase: 'finish' });
  }
  return next(c);
}

/** What was set aside for a dispute, less the files that the test writer has changed since. */
function codeToBringBack({ run }: FlowContext, { setAside }: Piece): Restore | null {
  const paths = setAside?.paths.filter((path) => !run.plan.changes.some((change) => change.path === path)) ?? [];
  return setAside && paths.length > 0 ? { ...setAside, paths } : null;
}

const note = (c: FlowContext, kind: TaskNote['kind'], text = ''): void =>
  c.emit({ type: 'task_noted', note: { kind, by: null, text } });

/** Whether it really is done is for its review to say. */
function takeAsDone(c: FlowContext, piece: Piece): Next {
  note(c, 'already_done');
  c.emit({ type: 'piece_advanced', phase: 'finish', tests: testsWritten(c, piece) });
  return next(c);
}

function fail(c: FlowContext, failure: GateFailure): Next {
  c.emit({ type: 'gate_failed', failure });
  return next(c);
}

/** The last attempt is left in place, for the operator to look at. */
function retry(c: FlowContext, piece: Piece, failure: GateFailure): Next {
  const { gate, category, detail, output } = failure;
  if (piece.failures[gate] >= gateLimit(c.run)) {
    return hold(
      question('checks_failing', `${piece.id}: ${detail}, after ${plural(piece.failures[gate], 'attempt')}.`, output),
    );
  }
  noteRetry(c, category, piece.id, `${detail}.`);
  if (gate === 'red') retryTests(c, piece, failure);
  else retryCode(c, piece, failure);
  return next(c);
}

/** Tests that merely pass stay, for their writer to sharpen or stand by. Any code of that writer's would spoil the gate. */
function retryTests(c: FlowContext, piece: Piece, failure: GateFailure): void {
  const passedEarly = failure.category === 'tests_not_red';
  const kept = passedEarly && changedOnlyTests(c);
  if (passedEarly) note(c, 'tests_passed_early');
  const from = kept ? c.run.head : undoPoint(c.run, piece);
  if (from !== c.run.head) c.emit({ type: 'undo_ordered' });
  assign(c, { role: 'write_tests', cause: 'task', from, retrying: { ...failure, kept } });
}

function retryCode(c: FlowContext, piece: Piece, failure: GateFailure): void {
  const restore = testsToPutBack(c, piece);
  if (restore.paths.length > 0) {
    note(c, 'tests_put_back', restore.paths.join(', '));
    c.emit({ type: 'restore_ordered', restore });
  } else if (failure.category === 'tests_not_green') note(c, 'code_kept');
  assign(c, { role: 'implement', cause: 'task', retrying: { ...failure, kept: true } });
}

import { plural } from '@countersign/shared/wording';
import { ask, done, type FlowContext, type FlowMove, flow, hold, question, to } from '../decision/flow.ts';
import { currentPiece } from '../model/pieces.ts';
import type { GateFailure, Piece } from '../model/plan-facts.ts';
import { assign } from '../policy/assignments.ts';
import { cannotStart, firstFailure } from '../policy/checks.ts';
import { faultInChanges, gateLimit, testsWritten } from '../policy/task-gates.ts';
import { type OperationResult, operation } from './operation.ts';
import { isWorkOwed, work } from './work.ts';

type Stages = { undo: OperationResult; write: null; test: OperationResult };
type Next = FlowMove<Stages, null>;

/** Writes one planned task: tests that fail, then code that passes them untouched. A failed attempt is undone. */
export const plannedTask = flow<null, Stages, null>('plannedTask', {
  start: next,
  after: { undo: next, write: next, test: afterTest },
});

function next(c: FlowContext): Next {
  const piece = currentPiece(c.run);
  if (piece?.phase !== 'write_tests' && piece?.phase !== 'implement') return done(null);
  if (piece.undoing) return to('undo', operation({ kind: 'undo', to: piece.phaseStart }));
  if (isWorkOwed(c.run)) return to('write', work({ until: 'committed' }));
  if (piece.waived) return pass(c, piece);
  if (piece.failure) return retry(c, piece, piece.failure);

  const fault = faultInChanges(c, piece);
  if (fault) return fail(c, fault);
  const hasTests = c.run.settings.test !== null && (piece.phase === 'write_tests' || piece.tests.length > 0);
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
    c.emit({ type: 'piece_advanced', phase: 'implement', tests: testsWritten(c) });
    assign(c, { role: 'implement', cause: 'task' });
  } else {
    c.emit({ type: 'piece_advanced', phase: 'finish' });
  }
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
  c.emit({ type: 'retry_noted', retry: { category, task: piece.id, detail: `${detail}.` } });
  if (c.run.head !== piece.phaseStart) c.emit({ type: 'undo_ordered' });
  assign(c, {
    role: gate === 'red' ? 'write_tests' : 'implement',
    cause: 'task',
    from: piece.phaseStart,
    retrying: failure,
  });
  return next(c);
}

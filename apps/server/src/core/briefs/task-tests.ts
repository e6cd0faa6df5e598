// What the writers of a planned task are told about its tests.
import { currentPiece } from '../model/pieces.ts';
import type { Piece } from '../model/plan-facts.ts';
import type { Assignment, RunRecord } from '../model/run.ts';
import { checksOf, firstFailure } from '../policy/checks.ts';
import { type Dispute, lastDispute } from '../policy/plans/test-disputes.ts';
import { failedCheck } from './failed-check.ts';
import { type BriefText, fenced, paragraphs } from './markdown.ts';

function failedAttempt({ retrying }: Assignment, { tests }: Piece): BriefText {
  if (!retrying) return null;
  const { category, detail, output, kept } = retrying;
  const shown = output !== '' && fenced(output);
  if (category === 'tests_not_red') {
    return paragraphs(
      kept ? `${detail}.` : `An earlier attempt changed more than tests, and was undone. ${detail}.`,
      `Read the code again. If some of the behaviour is missing, have a test fail for that. If it is all there already, ${kept ? 'leave the tests as they are' : 'write tests that show it'} and say so: the part then goes to its review as already done. Never make a test fail for a false reason.`,
    );
  }
  if (!kept) return paragraphs(`An earlier attempt was undone. ${detail}.`, shown);
  if (category === 'code_not_written')
    return tests.length > 0
      ? 'An earlier attempt changed no file.'
      : 'An earlier attempt changed no file. If nothing needs to change, report `blocked` and say why.';
  const kindOfWork =
    category === 'tests_not_green'
      ? 'An earlier attempt is committed, but the tests do not pass yet.'
      : `${detail}. They have been put back, and the rest of that attempt is committed.`;
  return paragraphs(`${kindOfWork} Build on it, or replace it if its approach is wrong.`, shown);
}

function redOutput({ steps, settings }: RunRecord): BriefText {
  const red = steps.findLast(({ order }) => order.kind === 'test' && order.gate === 'red');
  const failure = firstFailure(checksOf(red));
  return (
    failure && paragraphs(`Without this part's code, \`${settings.test}\` fails like this:`, fenced(failure.output))
  );
}

function forTestWriter(run: RunRecord, piece: Piece, assignment: Assignment): BriefText {
  const dispute = lastDispute(piece);
  return paragraphs(
    dispute &&
      paragraphs(
        `The agent that writes the code holds that the tests in ${piece.tests.join(', ')} are wrong:`,
        fenced(dispute.reason),
        'Check that against the specification. Correct what is wrong, and weaken nothing to suit the code. If the tests are right, change nothing. Either way, explain in your summary, which goes to that agent.',
      ),
    failedAttempt(assignment, piece),
    piece.phase === 'finish' && failedCheck(run),
    !dispute && !assignment.retrying && 'Write the tests for the part at hand.',
  );
}

function forImplementer(run: RunRecord, piece: Piece, assignment: Assignment): BriefText {
  const showsRed = piece.tests.length > 0 && !assignment.retrying?.output;
  const request = lastDispute(piece)
    ? 'Finish the code for the part at hand. What was written before the tests were disputed is in the worktree. If it needs no change, say so.'
    : 'Write the code for the part at hand.';
  return paragraphs(failedAttempt(assignment, piece) || request, showsRed && redOutput(run));
}

/** For whoever next works on the code, be it to finish, fix or rework it. Without it the same dispute would be raised again. */
export function answeredDispute(run: RunRecord, { role }: Assignment): BriefText {
  return role !== 'write_tests' && disputeText(lastDispute(currentPiece(run)));
}

export function disputeText(dispute: Dispute | undefined): BriefText {
  return (
    dispute?.answer !== undefined &&
    paragraphs(
      "This part's tests were disputed:",
      fenced(dispute.reason),
      'Their writer looked at them again, and answered:',
      fenced(dispute.answer),
    )
  );
}

/** What to do about a planned task. Nothing for any other work, whose task says it all. */
export function plannedTaskRequest(run: RunRecord, assignment: Assignment): BriefText {
  const piece = currentPiece(run);
  if (!piece || run.mode !== 'planned') return null;
  return assignment.role === 'write_tests'
    ? forTestWriter(run, piece, assignment)
    : forImplementer(run, piece, assignment);
}

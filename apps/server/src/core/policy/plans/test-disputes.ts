// A writer may hold that a planned task's tests are wrong, instead of bending the code or the tests to get past them.

import { clip, oneLine } from '@countersign/shared/wording';
import type { Recorder } from '../../decision/flow.ts';
import { currentPiece } from '../../model/pieces.ts';
import type { Piece } from '../../model/plan-facts.ts';
import type { RunRecord } from '../../model/run.ts';
import { assign } from '../assignments.ts';
import { noteRetry } from '../notes.ts';
import { byWriters, testsToPutBack, undoPoint } from './task-gates.ts';

/** How often one task's tests go back to the test writer before an operator is asked. */
export const MAX_DISPUTES = 2;

export const disputesOf = (piece: Piece | undefined): number =>
  piece?.notes.filter(({ kind }) => kind === 'tests_disputed').length ?? 0;

export interface Dispute {
  reason: string;
  /** The test writer's latest answer, once it has given one. */
  answer: string | undefined;
}

export function lastDispute(piece: Piece | undefined): Dispute | undefined {
  const notes = piece?.notes ?? [];
  const index = notes.findLastIndex(({ kind }) => kind === 'tests_disputed');
  const answer = notes.slice(index).findLast(({ kind }) => kind === 'dispute_answered')?.text;
  const dispute = notes[index];
  return dispute && { reason: dispute.text, answer };
}

/** Whether the writer at work faces tests that another call wrote for its task. */
export function facesTaskTests(run: RunRecord): boolean {
  const piece = currentPiece(run);
  const writesTests = piece?.phase === 'write_tests' || run.work.assignment?.role === 'write_tests';
  return piece !== undefined && piece.tests.length > 0 && !writesTests;
}

export const areTestsLocked = (piece: Piece | undefined): boolean =>
  piece?.phase === 'implement' && piece.tests.length > 0 && !piece.unlocked;

export function disputeTests(c: Recorder, by: string, reason: string): void {
  const piece = currentPiece(c.run);
  const detail = `The writer holds that the tests are wrong: ${clip(oneLine(reason), 300)}`;
  c.emit({ type: 'task_noted', note: { kind: 'tests_disputed', by, text: reason } });
  noteRetry(c, 'tests_disputed', piece?.id ?? null, detail);
  if (areTestsLocked(piece)) c.emit({ type: 'tests_disputed' });
  // The code has passed its gate, or is what an operator asked for, so it stays while the tests are looked at.
  else assign(c, { role: 'write_tests', cause: 'task' });
}

/** Takes the code off the branch, so that corrected tests have to fail without it as the first ones did. */
export function returnTests(c: Recorder, piece: Piece): void {
  const { head, plan } = c.run;
  const tests = testsToPutBack(c, piece).paths;
  const paths = byWriters(plan.changes)
    .map(({ path }) => path)
    .filter((path) => !tests.includes(path));
  const from = undoPoint(c.run, piece);
  if (head !== from) c.emit({ type: 'undo_ordered' });
  c.emit({ type: 'tests_returned', setAside: paths.length > 0 ? { from: head, paths } : null });
  assign(c, { role: 'write_tests', cause: 'task', from });
}

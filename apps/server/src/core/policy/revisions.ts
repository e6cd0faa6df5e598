// What an operator tells a run is carried out before the run is ready.

import type { Revision, Steer } from '@countersign/shared';
import type { Recorder } from '../decision/flow.ts';
import { currentPiece, subjectOf } from '../model/pieces.ts';
import type { RunRecord } from '../model/run.ts';
import { assign, reworkRole } from './assignments.ts';
import { areActionsDue } from './plans/handoffs.ts';

/** Those that no writer or planner has been given, and that have not yet become a revision. */
export const unheardSteers = ({ operator }: RunRecord): Steer[] =>
  operator.steers.slice(operator.steersRevised).filter(({ status }) => status === 'queued');

export type Amendment = Pick<Revision, 'acceptance' | 'spec'>;

/** Lets the tests of the planned task at hand be changed. */
function unlockTests(c: Recorder, by: string): void {
  const piece = currentPiece(c.run);
  const guardsTests = piece?.phase === 'write_tests' || (piece?.phase === 'implement' && piece.tests.length > 0);
  if (guardsTests && !piece.unlocked) c.emit({ type: 'tests_unlocked', by });
}

export function requestRevision(
  c: Recorder,
  requests: Pick<Revision, 'by' | 'message' | 'comments'>[],
  amendment: Amendment | null = null,
): void {
  // The answer to a writer's own question may be that all is well, and an amendment may fit the work as it is.
  // Work that a gate held for changing tests may need only the leave to do so. An open action may need no work.
  // An earlier revision stays owed.
  const piece = currentPiece(c.run);
  const changedTests = piece?.failure?.category === 'tests_modified' || piece?.failure?.category === 'tests_deleted';
  const mustChange = c.run.work.blocked === null && amendment === null && !changedTests && !areActionsDue(c.run);
  for (const { by, message, comments } of requests) c.emit({ type: 'revision_requested', by, message, comments });
  if (requests[0]) unlockTests(c, requests[0].by);
  if (amendment) {
    c.emit({ type: 'requirements_amended', ...amendment });
    c.emit({ type: 'results_voided', results: ['reviews', 'rulings'] });
  }
  assign(c, { role: reworkRole(c), cause: 'revision', ...(mustChange && { mustChange: subjectOf(c.run) }) });
}

export function reviseForSteers(c: Recorder): void {
  const requests = unheardSteers(c.run).map(({ by, message }) => ({ by, message, comments: [] }));
  c.emit({ type: 'steers_revised' });
  requestRevision(c, requests);
}

/** A revision was asked for, and the head, or the plan, is still what it was then. */
export const isRevisionUnmet = (run: RunRecord): boolean => run.work.mustChange === subjectOf(run);

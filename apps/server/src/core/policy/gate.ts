// The gate: what must hold of the exact head before a run is ready.

import type { Basis, Clearance, ClearedBy } from '@countersign/shared';
import { isAdjudicator } from '@countersign/shared/wording';
import { subjectOf } from '../model/pieces.ts';
import type { CheckFacts, ClearanceRecord, ReviewTarget, RunRecord, WaiverRecord } from '../model/run.ts';
import { markersAtHead } from './conflict-markers.ts';
import { openActions } from './plans/handoffs.ts';
import { reproductionsPass } from './reproductions.ts';
import { isRevisionUnmet, unheardSteers } from './revisions.ts';
import { lensesOf, roundAtHead } from './rounds.ts';
import { testCommand } from './test-command.ts';
import { afterWaivers, stillObjects, waiversBehind } from './waivers.ts';

export const clearancesAtHead = (run: RunRecord): ClearanceRecord[] =>
  run.review.clearances.filter(({ head, voided }) => !voided && head === subjectOf(run));

const covered = (run: RunRecord, ...covers: Clearance['covers'][]): boolean =>
  clearancesAtHead(run).some((clearance) => covers.includes(clearance.covers));

export const verificationAtHead = (run: RunRecord): CheckFacts['verification'] =>
  run.checks.verification?.head === run.head ? run.checks.verification : null;

export function checksPassed(run: RunRecord): boolean {
  const status = verificationAtHead(run)?.status;
  return status === 'passed' || status === 'skipped';
}

export const checksSettled = (run: RunRecord): boolean =>
  checksPassed(run) || (covered(run, 'checks', 'everything') && markersAtHead(run) === 'none');

/** The command that the probes run. Null if there are to be none. */
export const probedCommand = (run: RunRecord): string | null =>
  run.settings.proof === 'off' ? null : testCommand(run);

/** The gate asks only that the probes have run. What they found is for reviewers and flags. */
export const awaitsProof = (run: RunRecord): boolean =>
  probedCommand(run) !== null && checksPassed(run) && run.checks.proof?.head !== run.head;

export const clearedByOperator = (run: RunRecord): boolean => covered(run, 'review', 'everything');

export function lensSettled(run: RunRecord, target: ReviewTarget): boolean {
  if (clearedByOperator(run) || roundAtHead(run, target)?.passed) return true;
  if (afterWaivers(run, target) === 'settled') return true;
  return clearancesAtHead(run).some(
    ({ covers, lens, task }) => covers === 'lens' && lens === target.lens && task === target.task,
  );
}

/** A reviewer that was being stopped has still rejected the head, and the operator who cleared it could not know. */
export function isRejectedSinceClearance(run: RunRecord): boolean {
  const cleared = clearancesAtHead(run).findLast(({ covers }) => covers === 'review' || covers === 'everything');
  const since = cleared ? run.review.verdicts.slice(cleared.verdictsBefore) : [];
  return since.some((review) => review.head === cleared?.head && stillObjects(run, review));
}

export const awaitsApproval = (run: RunRecord): boolean =>
  run.settings.review.approval === 'required' && !clearedByOperator(run);

/** The waivers without which some lens would not be settled at the head. */
export const waiversAtHead = (run: RunRecord): WaiverRecord[] =>
  lensesOf(run)
    .map((lens) => ({ lens, task: null }))
    .filter((target) => afterWaivers(run, target) === 'settled')
    .flatMap((target) => waiversBehind(run, target));

export function clearedBy(run: RunRecord): ClearedBy | null {
  if (clearedByOperator(run)) return 'operator';
  const waivers = waiversAtHead(run);
  if (covered(run, 'lens') || waivers.some(({ by }) => isAdjudicator(by))) return 'adjudicator';
  if (waivers.length > 0) return 'waiver';
  return covered(run, 'checks') ? 'operator' : null;
}

export function basisOf(run: RunRecord): Basis {
  if (clearedBy(run) !== null) return 'cleared';
  return lensesOf(run).length > 0 ? 'approved' : 'unreviewed';
}

/** With review off, nothing that a reviewer has left holds the run. */
export const reproductionsSettled = (run: RunRecord): boolean =>
  lensesOf(run).length === 0 || clearedByOperator(run) || reproductionsPass(run);

/** An operator has the worktree, or has left in it what no commit has dealt with. */
export const isWithPerson = ({ operator }: RunRecord): boolean =>
  operator.takenOverBy !== null || operator.handedBackBy !== null;

/** The whole gate. Nothing is ready, merged or published while this is false. */
export function passesGate(run: RunRecord): boolean {
  const reviewed = lensesOf(run).every((lens) => lensSettled(run, { lens, task: null })) && reproductionsSettled(run);
  const written = run.work.assignment === null && run.work.uncommitted === null && !isWithPerson(run);
  const asTold = unheardSteers(run).length === 0 && !isRevisionUnmet(run) && openActions(run).length === 0;
  const checked = checksSettled(run) && !awaitsProof(run);
  return written && asTold && checked && reviewed && !awaitsApproval(run) && !isRejectedSinceClearance(run);
}

// The objections and safeguards that an action passes over.
import type { Statement } from '@countersign/shared';
import { LENS_LABELS, lowerFirst, plural, shortHash } from '@countersign/shared/wording';
import { clearanceConcernsCi } from '../model/ci-waiver.ts';
import type { EventOf } from '../model/events.ts';
import { currentPiece, isPlanning, reviewsEachPiece } from '../model/pieces.ts';
import { isUnsettled, type ReviewTarget, type RunRecord, sameTarget } from '../model/run.ts';
import { lensSettled, verificationAtHead } from '../policy/gate.ts';
import { lensesOf, roundAtHead, rulingOf } from '../policy/rounds.ts';
import { type Change, listSome, note, warning } from './change.ts';

export function acceptedFindings({ before, after }: Change): string[] {
  const open = before.review.findings.filter(isUnsettled).map(({ id }) => id);
  return after.review.findings.flatMap(({ id, status }) => (status === 'accepted' && open.includes(id) ? id : []));
}

/** The reviews that this head still had to pass. Those of the whole run count only if no later piece will move it. */
function reviewsOwed({ before, next }: Change): ReviewTarget[] {
  if (lensesOf(before).length === 0) return [];
  const piece = currentPiece(before);
  const ofPiece: ReviewTarget[] = piece && reviewsEachPiece(before) ? [{ lens: 'task', task: piece.id }] : [];
  const ofRun = currentPiece(next) ? [] : lensesOf(before).map((lens) => ({ lens, task: null }));
  const targets: ReviewTarget[] = isPlanning(before) ? [{ lens: 'plan', task: null }] : [...ofPiece, ...ofRun];
  return targets.filter((target) => !lensSettled(before, target));
}

function passedOver(run: RunRecord, target: ReviewTarget): Statement {
  const review = `the ${lowerFirst(LENS_LABELS[target.lens])}${target.task ? ` of ${target.task}` : ''}`;
  return warning(roundAtHead(run, target) ? `Overrules ${review}, which asked for changes.` : `Skips ${review}.`);
}

const overruledRuling = (run: RunRecord): Statement[] =>
  rulingOf(run) === 'rejected' ? [warning('Overrules the adjudicator, who rejected it.')] : [];

function waivedChecks(run: RunRecord): Statement[] {
  const status = verificationAtHead(run)?.status;
  const commit = shortHash(run.head);
  if (clearanceConcernsCi(run) && run.forge.pullRequest?.ci === 'failed')
    return [warning(`Waives the failing checks of the pull request at ${commit}.`)];
  if (clearanceConcernsCi(run))
    return [warning(`Waives the checks of the pull request at ${commit}, which have not finished.`)];
  if (currentPiece(run)?.failure || status === 'failed' || status === 'error')
    return [warning(`Waives the failing checks of ${commit}.`)];
  return status === undefined ? [warning(`Waives the checks of ${commit}, which have not run.`)] : [];
}

function describeClearance(change: Change, { covers, lens, task }: EventOf<'clearance'>): Statement[] {
  const { before, next } = change;
  const checks = covers === 'checks' || covers === 'everything' ? waivedChecks(before) : [];
  if (covers === 'checks') return checks;
  // Tests that are cleared are followed by the task's code, which is reviewed as usual.
  const staysInPiece = currentPiece(before) !== undefined && currentPiece(before)?.id === currentPiece(next)?.id;
  const reviews = reviewsOwed(change).filter((target) =>
    covers === 'lens' ? lens !== null && sameTarget(target, { lens, task }) : !staysInPiece,
  );
  const ruling = reviews.length > 0 ? overruledRuling(before) : [];
  return [...checks, ...reviews.map((target) => passedOver(before, target)), ...ruling];
}

function describeWaiver({ before, after }: Change, { findings }: EventOf<'waiver'>): Statement[] {
  const lasting = note(`No reviewer can hold the run on ${findings.length > 1 ? 'them' : 'it'} again.`);
  const round = before.review.rounds.at(-1);
  if (!round || lensSettled(before, round) || !lensSettled(after, round)) return [lasting];
  return [lasting, passedOver(before, round), ...overruledRuling(before)];
}

export function describeOverruling(change: Change): Statement[] {
  const accepted = acceptedFindings(change);
  const findings = `Accepts ${plural(accepted.length, 'open finding')} on the record: ${listSome(accepted)}.`;
  return [
    ...(accepted.length > 0 ? [warning(findings)] : []),
    ...change.events.flatMap((event) => (event.type === 'clearance' ? describeClearance(change, event) : [])),
    ...change.events.flatMap((event) => (event.type === 'waiver' ? describeWaiver(change, event) : [])),
  ];
}

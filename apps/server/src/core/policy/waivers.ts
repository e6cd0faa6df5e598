// A waived finding cannot hold the run, at this head or a later one. Everything else that a reviewer says still can.
import type { CriterionReport } from '@countersign/shared';
import type {
  FindingRecord,
  NewFinding,
  ReviewRecord,
  ReviewTarget,
  RoundKey,
  RunRecord,
  WaiverRecord,
} from '../model/run.ts';
import { partsOf } from './plans/plan-parts.ts';
import { failingFindings } from './reproductions.ts';
import { findingsInDispute, isBlocking, openBlockers, reviewsOf, roundAtHead } from './rounds.ts';

type Finding = NewFinding;
type Review = Omit<ReviewRecord, 'at' | 'voided'>;

export const waiverOf = (run: RunRecord, id: string): WaiverRecord | undefined =>
  run.review.waivers.find(({ findings, voided }) => !voided && findings.includes(id));

export const waivedFindings = (run: RunRecord): FindingRecord[] =>
  run.review.findings.filter(({ id }) => waiverOf(run, id));

export const unmetCriteria = ({ criteria }: Pick<Review, 'criteria'>): CriterionReport[] =>
  criteria.filter(({ status }) => status === 'partial' || status === 'not_met');

/** A finding that names no criterion is about those that its verdict reported unmet and gave no other finding for. */
function criteriaBehind(run: RunRecord, finding: Finding): string[] {
  if (finding.criterion !== null) return [finding.criterion];
  const review = run.review.verdicts.find(({ raised }) => raised.includes(finding.id));
  const together = run.review.findings.filter(({ id }) => review?.restsOn.includes(id));
  const mayBeAnother = together.some((each) => !each.criterion && isBlocking(run, each) && !waiverOf(run, each.id));
  if (!review || mayBeAnother) return [];
  return unmetCriteria(review).flatMap(({ id }) => (together.some(({ criterion }) => criterion === id) ? [] : id));
}

/** What was waived of the plan, of one task, or before a criterion was amended, says nothing of the work at hand. */
export function criteriaWaivedFor(run: RunRecord, { lens, task }: ReviewTarget): string[] {
  return waivedFindings(run)
    .filter((finding) => finding.task === task && (finding.lens === 'plan') === (lens === 'plan'))
    .flatMap((finding) => {
      const later = run.operator.revisions.slice(waiverOf(run, finding.id)?.revisionsBefore);
      const amended = later.flatMap(({ acceptance }) => acceptance.map(({ id }) => id));
      return criteriaBehind(run, finding).filter((id) => !amended.includes(id));
    });
}

/** Those that the review reports unmet, and that only waived findings are about. */
export function waivedCriteriaIn(run: RunRecord, review: Review, findings: Finding[] = run.review.findings): string[] {
  const standing = findings.filter(({ id }) => review.restsOn.includes(id) && !waiverOf(run, id));
  const waived = criteriaWaivedFor(run, review);
  return unmetCriteria(review)
    .map(({ id }) => id)
    .filter((id) => waived.includes(id) && !standing.some(({ criterion }) => criterion === id));
}

/** It asks for changes, for something that is waived and for nothing else that blocks. */
export function isOverruled(run: RunRecord, review: Review, findings: Finding[] = run.review.findings): boolean {
  if (review.verdict === 'approve' || run.review.waivers.length === 0) return false;
  const grounds = findings.filter(({ id }) => review.restsOn.includes(id));
  const standing = grounds.filter(({ id }) => !waiverOf(run, id));
  const unmet = unmetCriteria(review).length;
  return (
    (standing.length < grounds.length || unmet > 0) &&
    !standing.some((finding) => isBlocking(run, finding)) &&
    waivedCriteriaIn(run, review, findings).length === unmet
  );
}

export const stillObjects = (run: RunRecord, review: Review): boolean =>
  review.verdict === 'changes_required' && !isOverruled(run, review);

function isFullPanel(run: RunRecord, round: RoundKey): boolean {
  const reviews = reviewsOf(run, round);
  return partsOf(run).every(({ name, seats }) => reviews.filter(({ part }) => part === name).length >= seats);
}

/**
 * What waivers have made of the lens's round at the head. Null if nobody objected, or an objection stands.
 * A rejection closes a round even if a seat is empty, so once it is waived the panel has yet to be held in full.
 * The same goes for a round that only a reproduction had failed.
 */
export function afterWaivers(run: RunRecord, target: ReviewTarget): 'settled' | 'short_of_quorum' | null {
  const round = roundAtHead(run, target);
  const rejections = (round ? reviewsOf(run, round) : []).filter(({ verdict }) => verdict === 'changes_required');
  if (!round || rejections.some((review) => stillObjects(run, review))) return null;
  if (rejections.length === 0)
    return round.passed || failingFindings(run, target).length > 0 ? null : 'short_of_quorum';
  if (round.passed) return 'settled';
  const isWhole = isFullPanel(run, round) && openBlockers(run, findingsInDispute(run, round)).length === 0;
  return isWhole ? 'settled' : 'short_of_quorum';
}

/** The waivers that the verdicts of the lens's round at the head rest on. */
export function waiversBehind(run: RunRecord, target: ReviewTarget): WaiverRecord[] {
  const round = roundAtHead(run, target);
  return (round ? reviewsOf(run, round) : [])
    .filter((review) => isOverruled(run, review))
    .flatMap((review) => {
      const unmet = unmetCriteria(review).map(({ id }) => id);
      const isGround = (finding: Finding): boolean =>
        review.restsOn.includes(finding.id) || criteriaBehind(run, finding).some((id) => unmet.includes(id));
      return waivedFindings(run).filter(isGround);
    })
    .flatMap(({ id }) => waiverOf(run, id) ?? []);
}

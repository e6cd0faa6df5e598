import type { Adjudication } from '@countersign/shared';
import { isAdjudicator } from '@countersign/shared/wording';
import type { StampedEvent } from '../core/model/events.ts';
import { type ReviewRecord, type ReviewTarget, type Round, type RunRecord, sameTarget } from '../core/model/run.ts';
import { agentResult, committedBy, isAgentStep, isWriterStep, wasTurnedAway } from '../core/model/steps.ts';
import { spentOn } from './cost.ts';
import { addCounts, type Counts, NO_REVIEWER, type Outcome, type Sums } from './sums.ts';

const isOfCode = ({ lens }: ReviewTarget): boolean => lens !== 'plan';
const placeOf = (run: RunRecord, { stepId }: ReviewRecord): number => run.steps.findIndex(({ id }) => id === stepId);
const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);

const reviewsIn = (run: RunRecord, round: Round): ReviewRecord[] =>
  run.review.verdicts.filter(
    (review) => sameTarget(review, round) && review.round === round.round && review.head === round.head,
  );

/** The place among the run's steps of a round's last verdict. */
const endOf = (run: RunRecord, round: Round): number =>
  Math.max(-1, ...reviewsIn(run, round).map((review) => placeOf(run, review)));

/** An agent that was turned away before it wrote anything leaves the run to its stand-in. */
const firstWriterOf = (run: RunRecord): string | undefined =>
  run.steps
    .filter(isWriterStep)
    .find((step) => committedBy(step) !== null || (agentResult(step) !== null && !wasTurnedAway(step)))?.order.agent;

/** The whole run goes to its first writer, so a cheap one also answers for the escalation that it needed. */
export function countPairings(sums: Sums, run: RunRecord, outcome: Counts<Outcome>): void {
  const writer = firstWriterOf(run);
  if (writer === undefined) return;
  const first = run.review.verdicts.find(isOfCode);
  if (first) {
    addCounts(sums, 'writer', [writer, run.mode], { reviewed: 1 });
    countFirstReview(sums, run, writer, first, outcome);
    return;
  }
  addCounts(sums, 'pairing', [writer, NO_REVIEWER, run.mode], outcome);
  if (!outcome.ready && run.settings.review.policy !== 'off') addCounts(sums, 'writer', [writer, run.mode], outcome);
}

function countFirstReview(
  sums: Sums,
  run: RunRecord,
  writer: string,
  first: ReviewRecord,
  outcome: Counts<Outcome>,
): void {
  const writers = run.steps.slice(0, placeOf(run, first)).filter(isWriterStep);
  const author = (writers.findLast((step) => committedBy(step) !== null) ?? writers.at(-1))?.order;
  const looks = run.review.verdicts.filter(
    (review) => isOfCode(review) && review.head === first.head && review.round === 1,
  );
  const closed = run.review.rounds.filter(isOfCode);
  const rounds = Math.max(1, closed.filter(({ passed }) => !passed).length + Number(closed.at(-1)?.passed ?? false));
  for (const reviewer of new Set(looks.map(({ agent }) => agent))) {
    const own = looks.filter(({ agent }) => agent === reviewer);
    const approvals = Number(own.every(({ verdict }) => verdict === 'approve'));
    const family = run.steps.filter(isAgentStep).find(({ id }) => id === own[0]?.stepId)?.order.family;
    const findings = sum(own.map(({ raised }) => raised.length));
    addCounts(sums, 'pairing', [writer, reviewer, run.mode], { ...outcome, approvals, rounds });
    addCounts(sums, 'family', [family === author?.family ? 'same' : 'cross'], { reviews: 1, approvals, findings });
  }
}

/**
 * A lens that had passed and looks again at a later head answers no rejection, so that round is left out. So is one
 * that a reproduction failed without a reviewer.
 */
export function countRounds(sums: Sums, run: RunRecord): void {
  for (const [index, round] of run.review.rounds.entries()) {
    const earlier = run.review.rounds.slice(0, index).filter((other) => sameTarget(other, round));
    const before = earlier.findLast((other) => endOf(run, other) >= 0);
    if (!isOfCode(round) || before?.passed || endOf(run, round) < 0) continue;
    const resolvedHere = run.review.findings.filter(
      (finding) =>
        sameTarget(finding, round) &&
        finding.history.some((entry) => entry.kind === 'resolved' && entry.round === round.round),
    );
    addCounts(sums, 'round', [String(earlier.filter(({ passed }) => !passed).length + 1)], {
      ...spentOn(before ? run.steps.slice(endOf(run, before) + 1, endOf(run, round) + 1) : []),
      held: 1,
      passed: Number(round.passed),
      raised: sum(reviewsIn(run, round).map(({ raised }) => raised.length)),
      resolved: resolvedHere.length,
    });
  }
}

export function countEscalation(sums: Sums, run: RunRecord, ready: number): void {
  const escalated = run.steps.filter(isWriterStep).find(({ order }) => order.escalated);
  if (!escalated) return;
  const { role, lens } = escalated.order;
  const place = run.steps.indexOf(escalated);
  const since = run.steps.slice(place);
  const checks = since.map(({ result }) => result).find((result) => result?.kind === 'verify');
  const round = run.review.rounds.find((each) => (lens === null || each.lens === lens) && endOf(run, each) > place);
  const passedNext = role === 'rework' ? round?.passed === true : checks?.status === 'passed';
  addCounts(sums, 'escalation', [role], { ...spentOn(since), runs: 1, passedNext: Number(passedNext), ready });
}

/** An operator cleared a rejected head or waived its findings, or sent back or rejected a cleared one. */
function wasOverruled(run: RunRecord, { head, outcome, at }: Adjudication, events: StampedEvent[]): boolean {
  const follows = (action: { head: string; at: string }): boolean => action.head === head && action.at >= at;
  if (outcome === 'rejected')
    return [...run.review.clearances.filter(({ covers }) => covers !== 'checks'), ...run.review.waivers].some(
      (decision) => follows(decision) && !isAdjudicator(decision.by),
    );
  const isRejection = (event: StampedEvent): boolean =>
    event.type === 'operator_action' && event.action === 'reject' && follows(event);
  return outcome === 'cleared' && (run.operator.revisions.some(follows) || events.some(isRejection));
}

export function countAdjudications(sums: Sums, run: RunRecord, events: StampedEvent[]): void {
  for (const ruling of run.review.adjudications)
    addCounts(sums, 'adjudication', [ruling.outcome], {
      count: 1,
      overruled: Number(wasOverruled(run, ruling, events)),
    });
}

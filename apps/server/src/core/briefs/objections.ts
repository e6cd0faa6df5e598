// What reviewers and adjudicators hold against the work, for the writer or planner who is to answer it.
import type { Adjudication } from '@countersign/shared';
import { shortHash } from '@countersign/shared/wording';
import { currentPiece, isPlanning } from '../model/pieces.ts';
import { type FindingRecord, isUnsettled, type ReviewTarget, type Round, type RunRecord } from '../model/run.ts';
import { reviewsOf } from '../policy/rounds.ts';
import { isOverruled } from '../policy/waivers.ts';
import { type BriefText, bullets, fenced, paragraphs, section } from './markdown.ts';
import { findingText, reviewText, saysWhy } from './sections.ts';

const isAboutWorkAtHand = (run: RunRecord, { lens, task }: ReviewTarget): boolean =>
  (lens === 'plan') === isPlanning(run) && task === (currentPiece(run)?.id ?? null);

export const findingsToAnswer = (run: RunRecord): FindingRecord[] =>
  run.review.findings.filter((finding) => isUnsettled(finding) && isAboutWorkAtHand(run, finding));

/** The rejection that the assignment answers, if it answers one. */
export const roundToAnswer = (run: RunRecord): Round | undefined =>
  run.work.assignment?.cause === 'review' ? run.review.rounds.at(-1) : undefined;

/** What the round's reviewers said beside their findings, with those findings that do not have to be answered. */
export function rejectionText(run: RunRecord): BriefText {
  const round = roundToAnswer(run);
  if (!round) return null;
  const reviews = reviewsOf(run, round).filter((review) => !isOverruled(run, review));
  const advice = run.review.findings.filter(
    ({ id, status }) => status === 'advisory' && reviews.some(({ raised }) => raised.includes(id)),
  );
  return paragraphs(
    `The ${round.lens} review asked for changes.`,
    bullets([
      ...reviews.filter(saysWhy).map((review) => reviewText(run, review)),
      ...advice.map((finding) => findingText(run, finding)),
    ]),
  );
}

export function openFindings(run: RunRecord): BriefText {
  const findings = findingsToAnswer(run).map((finding) => findingText(run, finding));
  const advice = `Deal with every blocking finding, and the others where that is cheap. If one is mistaken, leave the ${isPlanning(run) ? 'plan' : 'code'} alone and dispute it with evidence. Reply to each under "replies"; only a reviewer can close one.`;
  return findings.length > 0 && paragraphs('Open findings:', bullets(findings), advice);
}

/** The part of an answer's form that replies to findings. It is empty while none is open. */
export function repliesForm(run: RunRecord): { sample: object; notes: string[] } {
  const [first] = findingsToAnswer(run);
  if (!first) return { sample: {}, notes: [] };
  return {
    sample: { replies: [{ id: first.id, action: 'fixed', note: 'How it is fixed, or why it is mistaken' }] },
    notes: ['A reply\'s "action" is "fixed" or "disputed".'],
  };
}

export function earlierRulings(run: RunRecord): BriefText {
  const isAtHand = ({ head, lens }: Adjudication): boolean =>
    run.review.rounds.some((round) => round.head === head && round.lens === lens && isAboutWorkAtHand(run, round));
  const rulings = run.review.adjudications
    .filter((ruling) => !ruling.voided && ['cleared', 'rejected'].includes(ruling.outcome) && isAtHand(ruling))
    .map(
      ({ outcome, head, reasons }) =>
        `${outcome === 'cleared' ? 'Cleared' : 'Rejected'} ${shortHash(head)}: ${reasons}`,
    );
  const lead = `The review used up its rounds, so ${isPlanning(run) ? 'arbiters' : 'an adjudicator'} ruled on what was left. The reasons show which objections count.`;
  return rulings.length > 0 && section('Earlier rulings', lead, fenced(bullets(rulings)));
}

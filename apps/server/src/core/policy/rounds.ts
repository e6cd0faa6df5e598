import type { Adjudication, Lens, RunSettings, Severity } from '@countersign/shared';
import { isPlanning, subjectOf } from '../model/pieces.ts';
import { isFailing, type Reproduced } from '../model/reproductions.ts';
import {
  type FindingRecord,
  isUnsettled,
  type ReviewRecord,
  type ReviewTarget,
  type Round,
  type RoundKey,
  type RunRecord,
  sameTarget,
} from '../model/run.ts';
import type { Call } from '../model/steps.ts';

const PLAN_ROUNDS = 2;

const LENSES: Record<RunSettings['review']['policy'], Lens[]> = {
  full: ['spec', 'quality'],
  spec_only: ['spec'],
  diff_only: ['diff'],
  off: [],
};

const BLOCKING: Record<RunSettings['review']['threshold'], Severity[]> = {
  no_critical: ['critical'],
  no_important: ['critical', 'important'],
  all_clear: ['critical', 'important', 'suggestion'],
};

export const lensesOf = (run: RunRecord): Lens[] => LENSES[run.settings.review.policy];

export const blockingSeverities = (run: RunRecord): Severity[] => BLOCKING[run.settings.review.threshold];

export const isBlocking = (run: RunRecord, finding: Reproduced & Pick<FindingRecord, 'severity'>): boolean =>
  isFailing(finding) || (finding.status !== 'advisory' && blockingSeverities(run).includes(finding.severity));

export const roundsOf = (run: RunRecord, target: ReviewTarget): Round[] =>
  run.review.rounds.filter((round) => sameTarget(round, target));

export const lastRound = (run: RunRecord, target: ReviewTarget): Round | undefined => roundsOf(run, target).at(-1);

export const rejectionsOf = (run: RunRecord, target: ReviewTarget): number =>
  roundsOf(run, target).filter(({ passed }) => !passed).length;

export const roundLimit = (run: RunRecord): number =>
  (isPlanning(run) ? PLAN_ROUNDS + run.plan.forgivenRounds : run.settings.review.rounds) + run.operator.added.rounds;

/** A checklist step's list is reviewed once, and the findings go to the writer as advice. */
export const isAdviceOnly = ({ lens, task }: ReviewTarget): boolean => lens === 'plan' && task !== null;

export const fixLimit = (run: RunRecord): number => run.settings.fixAttempts + run.operator.added.fixes;

/** Only closed rounds count, so one that infrastructure or an operator cut short costs none. */
export const nextRound = (run: RunRecord, { lens, task }: ReviewTarget): RoundKey => ({
  lens,
  task,
  round: roundsOf(run, { lens, task }).length + 1,
  head: subjectOf(run),
});

export function roundOf({ lens, task, round, subject }: Call): RoundKey {
  if (lens === null || round === null) throw new Error('A review needs a lens and a round.');
  return { lens, task, round, head: subject };
}

/** The lens's last round, if it was of the current head and still counts. */
export function roundAtHead(run: RunRecord, target: ReviewTarget): Round | undefined {
  const round = lastRound(run, target);
  return round?.head === subjectOf(run) && !round.superseded ? round : undefined;
}

export const rulingsAt = (run: RunRecord, head: string): Adjudication[] =>
  run.review.adjudications.filter((ruling) => ruling.head === head && !ruling.voided);

/** The adjudicators' word on the head, or the plan. Of two that differ, it is the one that holds the run. */
export function rulingOf(run: RunRecord): Adjudication['outcome'] | null {
  const outcomes = rulingsAt(run, subjectOf(run)).map(({ outcome }) => outcome);
  return outcomes.includes('rejected') ? 'rejected' : (outcomes.at(-1) ?? null);
}

export function reviewsOf(run: RunRecord, roundKey: RoundKey): ReviewRecord[] {
  return run.review.verdicts.filter(
    (review) =>
      !review.voided &&
      sameTarget(review, roundKey) &&
      review.round === roundKey.round &&
      review.head === roundKey.head,
  );
}

/** The first lens also answers for those that a change of `review.policy` has dropped, so that no finding is lost. */
function inherits(run: RunRecord, target: ReviewTarget, finding: FindingRecord): boolean {
  const lenses = lensesOf(run);
  const isOfDroppedLens = finding.task === null && finding.lens !== 'plan' && !lenses.includes(finding.lens);
  return isOfDroppedLens && target.task === null && target.lens === lenses[0];
}

const answersFor = (run: RunRecord, target: ReviewTarget, finding: FindingRecord): boolean =>
  sameTarget(finding, target) || inherits(run, target, finding);

export const findingsInDispute = (run: RunRecord, target: ReviewTarget): FindingRecord[] =>
  run.review.findings.filter((finding) => isUnsettled(finding) && answersFor(run, target, finding));

/** The findings from before this round that its lens answers for. Reviewers on one panel do not see each other's. */
export function earlierFindings(run: RunRecord, round: RoundKey): FindingRecord[] {
  const fresh = reviewsOf(run, round).flatMap(({ raised }) => raised);
  return run.review.findings.filter((finding) => answersFor(run, round, finding) && !fresh.includes(finding.id));
}

export const openBlockers = (run: RunRecord, findings: FindingRecord[]): FindingRecord[] =>
  findings.filter((finding) => isUnsettled(finding) && isBlocking(run, finding));

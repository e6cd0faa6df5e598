import type { Lens, RunSettings, Severity } from '@countersign/shared';
import { isUnsettled } from '../model/evolve-review.ts';
import { isPlanning, subjectOf } from '../model/pieces.ts';
import {
  type FindingRecord,
  type ReviewRecord,
  type Round,
  type RunRecord,
  sameTarget,
  type Target,
} from '../model/run.ts';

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

/** One panel's look at one head through one lens, whether or not it has closed. */
export interface Sitting extends Target {
  round: number;
  head: string;
}

export const lensesOf = (run: RunRecord): Lens[] => LENSES[run.settings.review.policy];

export const blockingSeverities = (run: RunRecord): Severity[] => BLOCKING[run.settings.review.threshold];

export const isBlocking = (run: RunRecord, finding: Pick<FindingRecord, 'status' | 'severity'>): boolean =>
  finding.status !== 'advisory' && blockingSeverities(run).includes(finding.severity);

export const roundsOf = (run: RunRecord, target: Target): Round[] =>
  run.rounds.filter((round) => sameTarget(round, target));

export const lastRound = (run: RunRecord, target: Target): Round | undefined => roundsOf(run, target).at(-1);

export const rejectionsOf = (run: RunRecord, target: Target): number =>
  roundsOf(run, target).filter(({ passed }) => !passed).length;

export const roundLimit = (run: RunRecord): number =>
  (isPlanning(run) ? PLAN_ROUNDS + run.forgivenRounds : run.settings.review.rounds) + run.added.rounds;

/** A checklist step's list is reviewed once, and the findings go to the writer as advice. */
export const isAdviceOnly = ({ lens, task }: Target): boolean => lens === 'plan' && task !== null;

export const fixLimit = (run: RunRecord): number => run.settings.fixAttempts + run.added.fixes;

/** Only closed rounds count, so a sitting that infrastructure or an operator cut short costs none. */
export const nextSitting = (run: RunRecord, { lens, task }: Target): Sitting => ({
  lens,
  task,
  round: roundsOf(run, { lens, task }).length + 1,
  head: subjectOf(run),
});

/** The round that speaks for the head as it is now. */
export function standingRound(run: RunRecord, target: Target): Round | undefined {
  const round = lastRound(run, target);
  return round?.head === subjectOf(run) && !round.superseded ? round : undefined;
}

export function reviewsOf(run: RunRecord, sitting: Sitting): ReviewRecord[] {
  return run.reviews.filter(
    (review) =>
      !review.voided && sameTarget(review, sitting) && review.round === sitting.round && review.head === sitting.head,
  );
}

/** The lens's findings from before this sitting. Reviewers on one panel do not see each other's. */
export function earlierFindings(run: RunRecord, sitting: Sitting): FindingRecord[] {
  const fresh = reviewsOf(run, sitting).flatMap(({ raised }) => raised);
  return run.findings.filter((finding) => sameTarget(finding, sitting) && !fresh.includes(finding.id));
}

export const openBlockers = (run: RunRecord, findings: FindingRecord[]): FindingRecord[] =>
  findings.filter((finding) => isUnsettled(finding) && isBlocking(run, finding));

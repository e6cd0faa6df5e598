// A reproduction is believed over what anyone says, until it passes or is set aside on the record.
import { durationToMs } from '@countersign/shared';
import type { OfferedReproduction } from '../answers/reproduce.ts';
import type { Recorder } from '../decision/flow.ts';
import { isFailing, isInForce, REPRODUCTION_LIMITS } from '../model/reproductions.ts';
import {
  type FindingRecord,
  type NewFinding,
  type ReviewTarget,
  type RoundKey,
  type RunRecord,
  sameTarget,
} from '../model/run.ts';
import { findingsInDispute, nextRound, reviewsOf } from './rounds.ts';

/** What a new finding keeps of the reproduction that it came with. `raised` are those before it in the same answer. */
export function admitReproduction(
  run: RunRecord,
  { lens, head }: RoundKey,
  offered: OfferedReproduction | null | undefined,
  raised: NewFinding[],
): Pick<NewFinding, 'reproduce' | 'reproductionRuns'> {
  const refused = (output: string): ReturnType<typeof admitReproduction> => ({
    reproduce: null,
    reproductionRuns: [{ outcome: 'inconclusive', output, head, stepId: null }],
  });
  const { perAnswer, perRun } = REPRODUCTION_LIMITS;
  // A plan has no code to run.
  if (!offered || lens === 'plan') return { reproduce: null, reproductionRuns: [] };
  if ('refusal' in offered) return refused(offered.refusal);
  if (raised.filter(isInForce).length >= perAnswer) return refused(`One review may bring ${perAnswer} reproductions.`);
  if ([...run.review.findings, ...raised].filter(isInForce).length >= perRun)
    return refused(`The run already has ${perRun} reproductions.`);
  return { reproduce: offered, reproductionRuns: [] };
}

export const reproductionTimeMs = ({ settings }: RunRecord): number =>
  Math.min(REPRODUCTION_LIMITS.timeMs, durationToMs(settings.verifyTimeout));

export const reproductionsDue = ({ review, head }: RunRecord): FindingRecord[] =>
  review.findings.filter((finding) => isInForce(finding) && finding.reproducedAt !== head);

/** Each reproduction that is in force has passed at the exact head. */
export const reproductionsPass = (run: RunRecord): boolean =>
  reproductionsDue(run).length === 0 && !run.review.findings.some(isFailing);

export const failingFindings = (run: RunRecord, target: ReviewTarget): FindingRecord[] =>
  findingsInDispute(run, target).filter(isFailing);

export const isDisputed = ({ history }: FindingRecord): boolean => history.at(-1)?.kind === 'disputed';

/**
 * Opens each failing finding that was resolved or is said to be fixed. One whose own review is over, as that of a
 * finished task is, passes to the first of `targets`.
 */
export function reopenFailing(c: Recorder, targets: ReviewTarget[]): void {
  for (const finding of c.run.review.findings.filter(isFailing)) {
    const own = targets.find((target) => sameTarget(target, finding));
    const target = own ?? targets[0];
    if (!target || (own && (finding.status === 'open' || isDisputed(finding)))) continue;
    c.emit({ type: 'finding_reopened', id: finding.id, target, round: nextRound(c.run, target).round });
  }
}

/** No reviewer is paid to say that a reproduction still fails, unless there is a dispute to hear or a panel to finish. */
export const failsWithoutReview = (run: RunRecord, target: ReviewTarget): boolean =>
  failingFindings(run, target).length > 0 &&
  !findingsInDispute(run, target).some(isDisputed) &&
  reviewsOf(run, nextRound(run, target)).length === 0;

import type { ReproductionState, Review } from '../views/review.ts';
import type { Run, RunSummary } from '../views/run.ts';
import type { Check } from '../views/steps.ts';
import type { Basis, ClearedBy } from '../vocabulary.ts';
import { CHECK_LABELS, VERDICT_LABELS } from './labels.ts';

const CLEARED_LABELS: Record<ClearedBy, string> = {
  operator: 'Cleared on the record',
  adjudicator: 'Cleared by an adjudicator',
  waiver: 'Cleared by a waiver',
};

export function basisLabel(basis: Basis, { clearedBy }: Pick<RunSummary, 'clearedBy'>): string {
  if (basis === 'cleared') return CLEARED_LABELS[clearedBy ?? 'operator'];
  return basis === 'approved' ? 'Approved by review' : 'Not reviewed';
}

export const REPRODUCTION_LABELS: Record<ReproductionState, string> = {
  pending: 'Reproduction not run yet',
  failing: 'Reproduced',
  mended: 'Reproduced, now passes',
  not_reproduced: 'Not reproduced',
  unusable: 'Reproduction could not run',
  set_aside: 'Reproduction set aside',
};

/** The ids of the findings that no reviewer can hold the run on. */
export const waivedIds = ({ waivers }: Pick<Run, 'waivers'>): string[] =>
  waivers.flatMap(({ findings, voided }) => (voided ? [] : findings));

export function verdictLabel({ verdict, voided, overruled }: Review): string {
  return `${VERDICT_LABELS[verdict]}${voided ? ', no longer counts' : overruled ? ', all waived' : ''}`;
}

/** Follows the name of a reviewer that had a hand in what it reviewed. */
export const reviewersPart = ({ selfReview, wroteEarlier }: Review): string =>
  selfReview ? ', who also wrote it' : wroteEarlier ? ', who wrote an earlier part' : '';

export function checkLabel(check: Pick<Check, 'status' | 'mustFail' | 'cutShort' | 'refusedHosts'>): string {
  const { status, mustFail, cutShort, refusedHosts } = check;
  if (cutShort) return cutShort === 'timeout' ? 'Timed out' : 'Never ends';
  if (refusedHosts && status === 'error') return 'Host refused';
  if (mustFail && status === 'failed') return 'Failed as intended';
  return mustFail && status === 'passed' ? 'Passed, but should fail' : CHECK_LABELS[status];
}

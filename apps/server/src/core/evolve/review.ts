import type { Clearance, FindingNote } from '@countersign/shared';
import { clearanceConcernsCi } from '../model/ci-waiver.ts';
import {
  type FindingRecord,
  isUnsettled,
  type Round,
  type RoundKey,
  type RunRecord,
  sameTarget,
} from '../model/run.ts';
import type { Changes } from './changes.ts';
import { changePiece } from './plan.ts';

/** Both lists are needed: a round that is still open has only verdicts, and one that a reproduction failed has none. */
function latestRound({ review }: RunRecord, finding: FindingRecord): number {
  const latest = (all: RoundKey[]): number => all.findLast((each) => sameTarget(each, finding))?.round ?? 1;
  return Math.max(latest(review.verdicts), latest(review.rounds));
}

/** Unless the note names a round, it belongs to the latest one of the finding's lens. */
export function noteOnFinding(
  run: RunRecord,
  finding: FindingRecord,
  status: FindingRecord['status'],
  note: Omit<FindingNote, 'round'> & { round?: number },
): void {
  const round = note.round ?? latestRound(run, finding);
  finding.status = status;
  finding.history.push({ ...note, round });
}

function changeLastRound(run: RunRecord, change: Partial<Round>): void {
  const round = run.review.rounds.at(-1);
  if (round) Object.assign(round, change);
}

function grantClearance(run: RunRecord, clearance: Clearance): void {
  const { covers, lens, task, by, reason, at } = clearance;
  if ((covers === 'checks' || covers === 'everything') && clearanceConcernsCi(run))
    run.forge.ciWaivedAt = clearance.head;
  run.review.clearances.push({ ...clearance, voided: false, verdictsBefore: run.review.verdicts.length });
  for (const finding of run.review.findings.filter(isUnsettled)) {
    const covered = covers === 'lens' ? finding.lens === lens && finding.task === task : covers !== 'checks';
    if (covered) noteOnFinding(run, finding, 'accepted', { kind: 'accepted', by, note: reason, at });
  }
  if (covers === 'lens') return;
  // An operator who clears a head wants no more writing on it.
  Object.assign(run.work, { assignment: null, blocked: null, mustChange: null, written: true });
  run.checks.fixes = null;
  changePiece(run, { waived: true, undoing: false, restoring: null });
}

export const REVIEW_CHANGES: Changes = {
  review_given(run, { review, findings, at }) {
    const raised: FindingNote = { kind: 'raised', round: review.round, by: review.agent, note: null, at };
    for (const { reproduce = null, reproductionRuns = [], ...finding } of findings) {
      const reproduction = { reproduce, reproductionRuns: [...reproductionRuns], reproducedAt: null };
      run.review.findings.push({ ...finding, ...reproduction, history: [raised] });
    }
    const leftOpen = ({ id, ...finding }: FindingRecord): string[] =>
      isUnsettled(finding) && sameTarget(finding, review) && !review.resolved.includes(id) ? [id] : [];
    run.review.verdicts.push({ ...review, restsOn: review.restsOn ?? run.review.findings.flatMap(leftOpen), at });
  },
  round_closed(run, { target, round, head, passed, by, resolved, upheld, withdrawn = [], at }) {
    run.review.rounds.push({ ...target, round, head, passed, superseded: false, stall: 'none' });
    const note = { round, by, note: null, at };
    for (const finding of run.review.findings) {
      if (resolved.includes(finding.id)) noteOnFinding(run, finding, 'resolved', { kind: 'resolved', ...note });
      else if (withdrawn.includes(finding.id)) noteOnFinding(run, finding, 'resolved', { kind: 'withdrawn', ...note });
      else if (upheld.includes(finding.id)) noteOnFinding(run, finding, 'open', { kind: 'upheld', ...note });
    }
  },
  finding_reopened(run, { id, target, round, at }) {
    const finding = run.review.findings.find((each) => each.id === id);
    if (!finding) return;
    Object.assign(finding, target);
    noteOnFinding(run, finding, 'open', { kind: 'reopened', round, by: 'countersign', note: null, at });
  },
  round_disputed: (run) => changeLastRound(run, { superseded: true }),
  stall_noted: (run, { stall }) => changeLastRound(run, { stall }),
  adjudication({ review }, { type: _, ...adjudication }) {
    review.adjudications.push({ ...adjudication, voided: false });
  },
  hearing_closed({ review }, { head }) {
    review.adjudicatedHeads.push(head);
  },
  clearance: (run, { type: _, ...clearance }) => grantClearance(run, clearance),
  waiver(run, { type: _, ...waiver }) {
    const { by, reason, at } = waiver;
    const before = { stepsBefore: run.steps.length, revisionsBefore: run.operator.revisions.length };
    run.review.waivers.push({ ...waiver, ...before, voided: false });
    for (const finding of run.review.findings.filter(({ id }) => waiver.findings.includes(id)))
      noteOnFinding(run, finding, 'accepted', { kind: 'waived', by, note: reason, at });
  },
};

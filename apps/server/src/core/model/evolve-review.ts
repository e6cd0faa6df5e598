import type { FindingNote } from '@countersign/shared';
import type { EventOf } from './events.ts';
import { changePiece } from './evolve-pieces.ts';
import { changeStep } from './evolve-steps.ts';
import { type FindingRecord, type Round, type RunRecord, sameTarget } from './run.ts';

export const isUnsettled = ({ status }: FindingRecord): boolean => status === 'open' || status === 'proposed';

const noted = (finding: FindingRecord, status: FindingRecord['status'], note: FindingNote): FindingRecord => ({
  ...finding,
  status,
  history: [...finding.history, note],
});

const latestRound = (run: RunRecord, finding: FindingRecord): number =>
  run.reviews.findLast((review) => sameTarget(review, finding))?.round ?? 1;

export function changeLastRound(run: RunRecord, change: Partial<Round>): Pick<RunRecord, 'rounds'> {
  return {
    rounds: run.rounds.map((round, index) => (index === run.rounds.length - 1 ? { ...round, ...change } : round)),
  };
}

export function giveReview(run: RunRecord, { review, findings, at }: EventOf<'review_given'>): Partial<RunRecord> {
  const raised: FindingNote = { kind: 'raised', round: review.round, by: review.agent, note: null, at };
  return {
    reviews: [...run.reviews, { ...review, at, voided: false }],
    findings: [...run.findings, ...findings.map((finding) => ({ ...finding, history: [raised] }))],
  };
}

export function closeRound(run: RunRecord, event: EventOf<'round_closed'>): Partial<RunRecord> {
  const { target, round, head, passed, by, at } = event;
  return {
    rounds: [...run.rounds, { ...target, round, head, passed, superseded: false, stall: 'none' }],
    findings: run.findings.map((finding) => {
      if (event.resolved.includes(finding.id))
        return noted(finding, 'resolved', { kind: 'resolved', round, by, note: null, at });
      if (event.upheld.includes(finding.id))
        return noted(finding, 'open', { kind: 'upheld', round, by, note: null, at });
      return finding;
    }),
  };
}

export function reportWork(run: RunRecord, event: EventOf<'work_reported'>): Partial<RunRecord> {
  const { agent, at } = event;
  const findings = run.findings.map((finding) => {
    const reply = event.replies.find(({ id }) => id === finding.id);
    if (!reply) return finding;
    return noted(finding, 'proposed', {
      kind: reply.action,
      round: latestRound(run, finding),
      by: agent,
      note: reply.note,
      at,
    });
  });
  return {
    ...changeStep(run, event.id, { summary: event.summary }),
    ...(event.question === null ? { assignment: null, written: true } : { blocked: event.question }),
    concerns: [...new Set([...run.concerns, ...event.concerns])],
    findings,
  };
}

export function grantClearance(run: RunRecord, event: EventOf<'clearance'>): Partial<RunRecord> {
  const { type: _, ...clearance } = event;
  const { covers, lens, task, by, reason, at } = clearance;
  const accepts = (finding: FindingRecord): boolean =>
    isUnsettled(finding) &&
    covers !== 'checks' &&
    (covers !== 'lens' || (finding.lens === lens && finding.task === task));
  return {
    clearances: [...run.clearances, clearance],
    ...((covers === 'checks' || covers === 'everything') && { ciWaivedAt: clearance.head }),
    findings: run.findings.map((finding) =>
      accepts(finding)
        ? noted(finding, 'accepted', { kind: 'accepted', round: latestRound(run, finding), by, note: reason, at })
        : finding,
    ),
    // An operator who clears a head wants no more writing on it.
    ...(covers !== 'lens' && {
      assignment: null,
      blocked: null,
      written: true,
      fixes: null,
      ...changePiece(run, () => ({ waived: true, undoing: false })),
    }),
  };
}

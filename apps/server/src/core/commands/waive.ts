import { FINDING_LABELS, lowerFirst, shortHash } from '@countersign/shared/wording';
import type { Recorder } from '../decision/flow.ts';
import { subjectOf } from '../model/pieces.ts';
import { Refusal } from '../model/refusal.ts';
import { isUnsettled, type RunRecord } from '../model/run.ts';
import { afterWaivers } from '../policy/waivers.ts';
import { type Handler, isWriting, obstacleIfEnded, restart } from './handler.ts';

/** While there is only a plan, its hash will do as well as the head. */
function checkHead(run: RunRecord, head: string): void {
  if (head === run.head || head === subjectOf(run)) return;
  const now = subjectOf(run);
  const problem = now.startsWith(head)
    ? `Give the full hash, ${now}.`
    : `The ${now === run.head ? 'head' : 'plan'} is now ${shortHash(now)}, not ${shortHash(head)}. Look at it before you waive a finding.`;
  throw new Refusal('conflict', problem);
}

function checkFinding({ review: { findings } }: RunRecord, id: string): void {
  const finding = findings.find((each) => each.id === id);
  const open = findings.filter(isUnsettled).map((each) => each.id);
  if (!finding) throw new Refusal('invalid', `The run has no finding "${id}". These are open: ${open.join(', ')}.`);
  if (!isUnsettled(finding))
    throw new Refusal('conflict', `${id} is ${lowerFirst(FINDING_LABELS[finding.status])}, so it cannot be waived.`);
}

function isLastRoundWaived(run: RunRecord): boolean {
  const round = run.review.rounds.at(-1);
  return round !== undefined && !round.passed && afterWaivers(run, round) !== null;
}

/** A rework or an adjudication has nothing left to answer. A writer at work is left to finish. */
function dropWhatTheRejectionBegan(c: Recorder): void {
  if (isWriting(c.run)) return;
  if (c.run.work.assignment?.cause === 'review') c.emit({ type: 'work_withdrawn' });
  if (c.run.work.assignment === null) restart(c);
}

/** It neither resumes a stopped run nor interrupts a review: only what the findings themselves held goes on. */
export const waive: Handler<'waive'> = {
  reliesOn: ['head', 'plan', 'question', 'objections', 'settings'],
  obstacle: (run) => obstacleIfEnded(run) ?? (run.review.findings.some(isUnsettled) ? null : 'No finding is open.'),
  describe: (_, { findings }) => [...new Set(findings)].join(', '),
  apply(c, { head, findings, reason }, by) {
    checkHead(c.run, head);
    for (const id of findings) checkFinding(c.run, id);
    const wasWaived = isLastRoundWaived(c.run);
    c.emit({ type: 'waiver', head: subjectOf(c.run), by, reason, findings: [...new Set(findings)] });
    if (!wasWaived && isLastRoundWaived(c.run)) dropWhatTheRejectionBegan(c);
  },
};

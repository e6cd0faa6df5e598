// What follows from a writer's or planner's replies to findings.
import type { Recorder } from '../decision/flow.ts';
import type { FindingReply } from '../model/events.ts';
import { subjectOf } from '../model/pieces.ts';
import { type Assignment, isUnsettled, type RunRecord } from '../model/run.ts';

export const repliesToOpenFindings = ({ review }: RunRecord, replies: FindingReply[]): FindingReply[] =>
  replies.filter(({ id }) => review.findings.some((finding) => finding.id === id && isUnsettled(finding)));

/** A rework that left the head or the plan as it was has either disputed the round, which is then held again, or stalled. */
export function noteIdleRework(c: Recorder, { role, cause }: Assignment, replies: FindingReply[]): void {
  const round = c.run.review.rounds.at(-1);
  if (role !== 'rework' && role !== 'plan_fix') return;
  if (!round || round.passed || round.head !== subjectOf(c.run) || c.run.work.uncommitted) return;
  if (replies.some(({ action }) => action === 'disputed')) c.emit({ type: 'round_disputed' });
  else if (cause === 'review') c.emit({ type: 'stall_noted', stall: 'stalled' });
}

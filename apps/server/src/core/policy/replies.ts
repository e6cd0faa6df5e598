// What follows from a writer's or planner's replies to findings.
import type { Recorder } from '../decision/flow.ts';
import type { FindingReply } from '../model/events.ts';
import { subjectOf } from '../model/pieces.ts';
import { type Assignment, isUnsettled, type RunRecord } from '../model/run.ts';
import { isWriterStep } from '../model/steps.ts';
import { isDisputed } from './reproductions.ts';
import { isRevisionUnmet } from './revisions.ts';
import { findingsInDispute } from './rounds.ts';

export const repliesToOpenFindings = ({ review }: RunRecord, replies: FindingReply[]): FindingReply[] =>
  replies.filter(({ id }) => review.findings.some((finding) => finding.id === id && isUnsettled(finding)));

/** Why the rework was asked for that this writing concludes. A fix of a rework's refused commit may take it all back. */
function causeOfRework(run: RunRecord, { role, cause }: Assignment): Assignment['cause'] | null {
  if (role === 'rework' || role === 'plan_fix') return cause;
  if (cause !== 'guard' && cause !== 'hook') return null;
  const before = run.steps.filter(isWriterStep).findLast(({ order }) => order.role !== 'fix');
  if (before?.order.role !== 'rework' || before.head !== run.head) return null;
  return isRevisionUnmet(run) ? 'revision' : 'review';
}

/** A rework that left the head or the plan as it was has either disputed the round, which is then held again, or stalled. */
export function noteIdleRework(c: Recorder, assignment: Assignment, replies: FindingReply[]): void {
  const round = c.run.review.rounds.at(-1);
  const cause = causeOfRework(c.run, assignment);
  if (cause === null) return;
  if (!round || round.passed || round.head !== subjectOf(c.run) || c.run.work.uncommitted) return;
  const wasDisputed = assignment.role === 'fix' && findingsInDispute(c.run, round).some(isDisputed);
  if (wasDisputed || replies.some(({ action }) => action === 'disputed')) c.emit({ type: 'round_disputed' });
  else if (cause === 'review') c.emit({ type: 'stall_noted', stall: 'stalled' });
}

import type { Stage } from '@countersign/shared';
import { readReport } from '../answers/report.ts';
import type { Recorder } from '../engine/flow.ts';
import type { Reply } from '../model/events.ts';
import { isUnsettled } from '../model/evolve-review.ts';
import type { Assignment } from '../model/run.ts';
import type { AgentStep } from '../model/steps.ts';
import { workingTier, writersFor } from '../policy/writers.ts';
import type { Duty } from './duty.ts';

/** A rework that left the head as it was has either disputed the round, which is then heard again, or stalled. */
function noteIdleRework(c: Recorder, assignment: Assignment, replies: Reply[]): void {
  const round = c.run.rounds.at(-1);
  if (assignment.role !== 'rework' || !round || round.passed || round.head !== c.run.head || c.run.uncommitted) return;
  if (replies.some(({ action }) => action === 'disputed')) c.emit({ type: 'round_disputed' });
  else if (assignment.cause === 'review') c.emit({ type: 'stall_noted', stall: 'stalled' });
}

function hear(c: Recorder, step: AgentStep, answer: string): null {
  const { assignment, findings } = c.run;
  const report = readReport(answer);
  const replies = report.replies.filter(({ id }) =>
    findings.some((finding) => finding.id === id && isUnsettled(finding)),
  );
  c.emit({ type: 'work_reported', id: step.id, agent: step.order.agent, ...report, replies });
  if (assignment && report.question === null) noteIdleRework(c, assignment, replies);
  return null;
}

export const writing = (stage: Stage): Duty => ({
  stage,
  answers: () => 1,
  secondOpinions: true,
  tier: workingTier,
  candidates: ({ run, world }) => writersFor(run, world.roster),
  hear,
});

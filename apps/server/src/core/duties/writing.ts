import type { Stage } from '@countersign/shared';
import { readReport } from '../answers/report.ts';
import { changeStartOf } from '../briefs/evidence.ts';
import { checkLogWanted } from '../briefs/failed-check.ts';
import { writerBrief } from '../briefs/writer.ts';
import type { Recorder } from '../decision/flow.ts';
import type { FindingReply } from '../model/events.ts';
import { pieceIds } from '../model/pieces.ts';
import type { Assignment } from '../model/run.ts';
import { isUnsettled } from '../model/run.ts';
import { type AgentStep, agentResult } from '../model/steps.ts';
import { workingTier, writersFor } from '../policy/writers.ts';
import type { Duty } from './duty.ts';

/** A rework that left the head as it was has either disputed the round, which is then held again, or stalled. */
function noteIdleRework(c: Recorder, assignment: Assignment, replies: FindingReply[]): void {
  const round = c.run.review.rounds.at(-1);
  if (assignment.role !== 'rework' || !round || round.passed || round.head !== c.run.head || c.run.work.uncommitted)
    return;
  if (replies.some(({ action }) => action === 'disputed')) c.emit({ type: 'round_disputed' });
  else if (assignment.cause === 'review') c.emit({ type: 'stall_noted', stall: 'stalled' });
}

/** The first commit of a run that is one piece is its whole change, and later ones only mend that. */
function recordCommitMessage(c: Recorder, step: AgentStep, message: string): void {
  const { run } = c;
  if (agentResult(step)?.commit?.replacedMessage) return;
  const cause = run.work.assignment?.cause;
  const replacesAll = cause === 'push' && run.forge.published === null && run.forge.pushed === null;
  const isFirst = step.head === step.base || cause === 'task' || replacesAll;
  c.emit({ type: 'commit_described', message, isWhole: isFirst && pieceIds(run).length <= 1 });
}

function recordAnswer(c: Recorder, step: AgentStep, answer: string): null {
  const { assignment } = c.run.work;
  const { findings } = c.run.review;
  const { commitMessage, ...report } = readReport(answer);
  if (commitMessage) recordCommitMessage(c, step, commitMessage);
  const replies = report.replies.filter(({ id }) =>
    findings.some((finding) => finding.id === id && isUnsettled(finding)),
  );
  c.emit({ type: 'work_reported', id: step.id, agent: step.order.agent, ...report, replies });
  if (assignment && report.question === null) noteIdleRework(c, assignment, replies);
  return null;
}

export const writing = (stage: Stage): Duty => ({
  stage,
  candidates: ({ run, world }) => writersFor(run, world.roster),
  tier: workingTier,
  evidenceWanted(run, step) {
    // A resumed conversation knows its own work, and during a conflict the diff would hold other people's.
    const needsDiff = step.order.resume === null && step.order.role !== 'resolve_conflict';
    return {
      diffFrom: needsDiff ? changeStartOf(run, step) : null,
      sinceFrom: null,
      houseRules: false,
      checkLog: checkLogWanted(run),
    };
  },
  brief: writerBrief,
  answerSchema: null,
  recordAnswer,
  maxUnusableAnswers: () => 1,
  asksNextCandidate: true,
});

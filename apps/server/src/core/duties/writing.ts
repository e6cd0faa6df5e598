import type { Stage } from '@countersign/shared';
import { formatTimes } from '@countersign/shared/wording';
import { MAX_CONCERNS, type Report, readReport } from '../answers/report.ts';
import { changeStartOf, conflictOf, ownSideStartOf } from '../briefs/evidence.ts';
import { checkLogWanted } from '../briefs/failed-check.ts';
import { writerBrief } from '../briefs/writer.ts';
import type { Recorder } from '../decision/flow.ts';
import { concernsAtHand, currentPiece, pieceIds, plannedTask } from '../model/pieces.ts';
import type { RunRecord } from '../model/run.ts';
import { type AgentStep, agentResult } from '../model/steps.ts';
import { workingTier, writersFor } from '../policy/agents/writers.ts';
import { recordDealtWith, recordHandoffs } from '../policy/plans/handoffs.ts';
import { disputesOf, disputeTests, facesTaskTests, MAX_DISPUTES } from '../policy/plans/test-disputes.ts';
import { noteIdleRework, repliesToOpenFindings } from '../policy/replies.ts';
import type { Duty } from './duty.ts';

type Account = Omit<Report, 'handoffs' | 'dealtWith'>;

/** The writer was shown the open concerns, and asked to list again those that still hold. */
const settledBy = (run: RunRecord, { concerns, question }: Account): string[] =>
  concerns === null || question !== null ? [] : concernsAtHand(run).filter((concern) => !concerns.includes(concern));

/** Says where `wrongTests` goes: to the test writer, then to an operator, and among the concerns if no task has tests. */
function withWrongTestsRouted(run: RunRecord, report: Account): Account & { concerns: string[] } {
  const { wrongTests } = report;
  const concerns = report.concerns ?? [];
  if (wrongTests === null) return { ...report, concerns };
  if (!facesTaskTests(run))
    return { ...report, wrongTests: null, concerns: [...concerns, `The tests are wrong: ${wrongTests}`] };
  if (disputesOf(currentPiece(run)) < MAX_DISPUTES) return { ...report, concerns, question: null };
  const question = `The tests have gone back to their writer ${formatTimes(MAX_DISPUTES)}, and I still hold that they are wrong. May I change them?\n\n${wrongTests}`;
  return { ...report, concerns, wrongTests: null, question };
}

/** The first commit of a run that is one piece is its whole change, and later ones only mend that. */
function recordCommitMessage(c: Recorder, step: AgentStep, message: string): void {
  const { run } = c;
  if (agentResult(step)?.commit?.replacedMessage) return;
  const cause = run.work.assignment?.cause;
  const replacesAll = cause === 'push' && run.forge.published === null && run.forge.pushed === null;
  const buildsOnEarlier = run.work.assignment?.retrying?.kept || disputesOf(currentPiece(run)) > 0;
  const isFirst = step.head === step.base || (cause === 'task' && !buildsOnEarlier) || replacesAll;
  c.emit({
    type: 'commit_described',
    message,
    isWhole: isFirst && step.order.role !== 'write_tests' && pieceIds(run).length <= 1,
  });
}

function recordAnswer(c: Recorder, step: AgentStep, answer: string): null {
  const { assignment } = c.run.work;
  const { agent, role } = step.order;
  const { commitMessage, handoffs, dealtWith, ...read } = readReport(answer);
  if (commitMessage) recordCommitMessage(c, step, commitMessage);
  recordDealtWith(c, step, dealtWith);
  const unplaced = recordHandoffs(c, step, handoffs).slice(0, MAX_CONCERNS);
  const { wrongTests, ...report } = withWrongTestsRouted(c.run, read);
  report.concerns = [...report.concerns, ...unplaced.map((action) => `Still to be done: ${action}`)];
  const replies = repliesToOpenFindings(c.run, report.replies);
  c.emit({ type: 'work_reported', id: step.id, agent, ...report, settled: settledBy(c.run, read), replies });
  if (report.question !== null) return null;
  if (role === 'write_tests' && disputesOf(currentPiece(c.run)) > 0)
    c.emit({ type: 'task_noted', note: { kind: 'dispute_answered', by: agent, text: report.summary } });
  if (wrongTests !== null) disputeTests(c, agent, wrongTests);
  else if (assignment) noteIdleRework(c, assignment, replies);
  return null;
}

export const writing = (stage: Stage): Duty => ({
  stage,
  candidates: ({ run, world }) => writersFor(run, world.roster),
  namedBy: 'writers',
  tier: workingTier,
  evidenceWanted(run, step) {
    const startOf = step.order.role === 'resolve_conflict' ? ownSideStartOf : changeStartOf;
    return {
      // A resumed conversation knows its own work.
      diffFrom: step.order.resume === null ? startOf(run, step) : null,
      sinceFrom: null,
      checkLog: checkLogWanted(run),
      houseRules: step.order.resume === null,
      lessons: step.order.resume === null,
      plannedFiles: plannedTask(run, step.order.task)?.files,
      conflict: run.work.assignment?.cause === 'conflict' ? conflictOf(run) : undefined,
    };
  },
  brief: writerBrief,
  answerSchema: null,
  recordAnswer,
  maxUnusableAnswers: () => 1,
  asksNextCandidate: true,
});

import { Confidence, Severity } from '@countersign/shared';
import { oneLine } from '@countersign/shared/wording';
import { z } from 'zod';
import { isSizeAdvice, type Judgement, readReview } from '../answers/review.ts';
import { changeStartOf, type EvidenceWanted, lastSeenBy } from '../briefs/evidence.ts';
import { reviewerBrief } from '../briefs/reviewer.ts';
import type { Recorder } from '../decision/flow.ts';
import { type FindingRecord, isUnsettled, type RunRecord, sameTarget } from '../model/run.ts';
import type { AgentStep, AnswerDefect, Call } from '../model/steps.ts';
import { correctChecklist } from '../policy/checklist-audit.ts';
import { expectationsOf, findingsBefore } from '../policy/expectations.ts';
import { authorOf, reviewersFor } from '../policy/reviewers.ts';
import { isAdviceOnly, roundOf } from '../policy/rounds.ts';
import { unexplainedRejection } from '../policy/tries.ts';
import { lastWriter, otherTier } from '../policy/writers.ts';
import type { Duty } from './duty.ts';

type NewFinding = Omit<FindingRecord, 'history'>;

const optionalText = z.string().nullable();

const answerSchema = z.strictObject({
  summary: z.string(),
  criteria: z.array(
    z.strictObject({ id: z.string(), status: z.enum(['met', 'partial', 'not_met']), note: optionalText }),
  ),
  findings: z.array(
    z.strictObject({
      severity: Severity,
      text: z.string(),
      file: optionalText,
      line: z.number().nullable(),
      criterion: optionalText,
      remedy: optionalText,
    }),
  ),
  resolved: z.array(z.string()),
  checklist: z.array(z.strictObject({ text: z.string(), state: z.enum(['done', 'partial', 'not_done']) })),
  confidence: Confidence,
  verdict: z.enum(['approve', 'changes_required']),
});

function evidenceWanted(run: RunRecord, step: AgentStep): EvidenceWanted {
  return { diffFrom: changeStartOf(run, step), sinceFrom: lastSeenBy(run, step), houseRules: true };
}

/** A finding that repeats an unsettled one word for word is that finding, unless the reviewer has resolved that one. */
function newFindings(run: RunRecord, call: Call, judged: Judgement, resolved: string[]): NewFinding[] {
  const roundKey = roundOf(call);
  const { lens, task, head } = roundKey;
  const known: NewFinding[] = run.review.findings.filter(
    (finding) =>
      sameTarget(finding, roundKey) &&
      (finding.status === 'advisory' || (isUnsettled(finding) && !resolved.includes(finding.id))),
  );
  const raised: NewFinding[] = [];
  for (const finding of judged.findings) {
    const duplicate = [...known, ...raised].find(
      (other) =>
        oneLine(other.text) === oneLine(finding.text) &&
        other.file === finding.file &&
        other.severity === finding.severity,
    );
    if (duplicate) continue;
    const status = isSizeAdvice(finding) || isAdviceOnly(roundKey) ? 'advisory' : 'open';
    raised.push({
      ...finding,
      id: `F-${run.review.findings.length + raised.length + 1}`,
      lens,
      task,
      part: call.part,
      head,
      status,
    });
  }
  return raised;
}

function recordAnswer(c: Recorder, step: AgentStep, answer: string): AnswerDefect | null {
  const { order } = step;
  const read = readReview(answer, expectationsOf(c.run, order));
  if ('problem' in read) return read;
  const judged = order.task === null ? correctChecklist(c, read) : read;
  const objector = isAdviceOnly(roundOf(order)) ? undefined : unexplainedRejection(c.run, order)?.order.agent;
  if (objector && judged.verdict === 'approve') {
    const problem = `It approved, but ${objector} has asked for changes to the same work without saying which, and that stands.`;
    return { problem, final: true, rejects: true };
  }

  const { agent, part } = order;
  const roundKey = roundOf(order);
  const { verdict, summary, confidence, criteria } = judged;
  const resolved = findingsBefore(c.run, order)
    .filter((finding) => isUnsettled(finding) && judged.resolved.includes(finding.id))
    .map(({ id }) => id);
  const raised = newFindings(c.run, order, judged, resolved);
  c.emit({
    type: 'review_given',
    findings: raised,
    review: {
      ...roundKey,
      part,
      agent,
      verdict,
      summary,
      confidence,
      criteria,
      resolved,
      raised: raised.map(({ id }) => id),
      selfReview: authorOf(c.run, c.world).agent === agent,
      truncated: step.omitted !== 'nothing',
      stepId: step.id,
      // A rejection counts however late it comes.
      voided: step.outdated && verdict === 'approve',
    },
  });
  const { lens, round, head } = roundKey;
  c.emit({ type: 'review_decision', lens, round, head, agent, verdict, standsInFor: step.order.fallbackFrom });
  return null;
}

export const reviewing: Duty = {
  stage: 'review',
  candidates: ({ run, world }) => reviewersFor(run, world, authorOf(run, world)),
  tier: (run) => otherTier(lastWriter(run)?.order.tier ?? run.work.tier),
  evidenceWanted,
  brief: reviewerBrief,
  answerSchema,
  recordAnswer,
  maxUnusableAnswers: () => 2,
  asksNextCandidate: true,
};

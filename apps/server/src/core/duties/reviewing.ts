import { Confidence, Severity } from '@countersign/shared';
import { z } from 'zod';
import { type Expectations, type Judgement, readReview, tooUnsure } from '../answers/review.ts';
import { changeStartOf, type EvidenceWanted, lastSeenBy } from '../briefs/evidence.ts';
import { reviewerBrief } from '../briefs/reviewer.ts';
import type { Recorder } from '../decision/flow.ts';
import type { RunRecord } from '../model/run.ts';
import type { AgentOrder, AgentStep, AnswerDefect } from '../model/steps.ts';
import { authorOf, reviewersFor } from '../policy/agents/reviewers.ts';
import { lastWriter, otherTier } from '../policy/agents/writers.ts';
import { expectationsOf, waivedBefore } from '../policy/expectations.ts';
import { sortFindings } from '../policy/findings.ts';
import { correctChecklist } from '../policy/plans/checklist-audit.ts';
import { isAdviceOnly, roundOf } from '../policy/rounds.ts';
import { unexplainedRejection } from '../policy/tries.ts';
import { isOverruled } from '../policy/waivers.ts';
import type { Duty } from './duty.ts';

const optionalText = z.string().nullable();

const reproduceSchema = z.strictObject({
  command: z.string(),
  files: z.array(z.strictObject({ path: z.string(), content: z.string() })),
});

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
      reproduce: reproduceSchema.nullable(),
    }),
  ),
  resolved: z.array(z.string()),
  checklist: z.array(z.strictObject({ text: z.string(), state: z.enum(['done', 'partial', 'not_done']) })),
  changedTests: z.strictObject({ calledFor: z.boolean(), why: z.string() }).nullable(),
  confidence: Confidence,
  verdict: z.enum(['approve', 'changes_required']),
});

function evidenceWanted(run: RunRecord, step: AgentStep): EvidenceWanted {
  return { diffFrom: changeStartOf(run, step), sinceFrom: lastSeenBy(run, step), houseRules: true, lessons: true };
}

const ONLY_WAIVED: AnswerDefect = {
  problem:
    'The answer asks for changes, but seems to rest on waived findings alone, which cannot hold the work. Put anything else that must change under "findings", or approve.',
  final: false,
};

/** A rejection that waivers have left nothing of lets the work go on, so it is looked at as closely as an approval. */
function doubtAboutOverruled(judged: Judgement, expected: Expectations, { repair }: AgentOrder): AnswerDefect | null {
  const isGuess = judged.upheldWaived?.every(({ briefedAsOpen }) => !briefedAsOpen);
  return isGuess && repair !== ONLY_WAIVED.problem ? ONLY_WAIVED : tooUnsure(judged, expected);
}

function recordAnswer(c: Recorder, step: AgentStep, answer: string): AnswerDefect | null {
  const { order } = step;
  const expected = { ...expectationsOf(c.run, order), waived: waivedBefore(c.run, step) };
  const read = readReview(answer, expected);
  if ('problem' in read) return read;
  const judged = order.task === null ? correctChecklist(c, read) : read;

  const { agent, part } = order;
  const roundKey = roundOf(order);
  const { verdict, summary, confidence, criteria, changedTests } = judged;
  const { raised, resolved, restsOn } = sortFindings(c.run, order, judged);
  const review = {
    ...roundKey,
    part,
    agent,
    verdict,
    summary,
    confidence,
    criteria,
    ...(changedTests && { changedTests }),
    resolved,
    restsOn,
    raised: raised.map(({ id }) => id),
    selfReview: authorOf(c.run, c.world).agent === agent,
    truncated: step.omitted !== 'nothing',
    stepId: step.id,
  };
  const overruled = isOverruled(c.run, review, [...c.run.review.findings, ...raised]);
  const objector = isAdviceOnly(roundKey) ? undefined : unexplainedRejection(c.run, order)?.order.agent;
  if (objector && (verdict === 'approve' || (overruled && objector !== agent))) {
    const problem = `It approved, but ${objector} has asked for changes to the same work without saying which, and that stands.`;
    return { problem, final: true, rejects: true };
  }
  const doubt = overruled ? doubtAboutOverruled(judged, expected, order) : null;
  if (doubt) return doubt;

  // A rejection counts however late it comes.
  const voided = step.outdated && (verdict === 'approve' || overruled);
  c.emit({ type: 'review_given', findings: raised, review: { ...review, voided } });
  const { lens, round, head } = roundKey;
  c.emit({ type: 'review_decision', lens, round, head, agent, verdict, standsInFor: order.fallbackFrom });
  return null;
}

export const reviewing: Duty = {
  stage: 'review',
  candidates: ({ run, world }) => reviewersFor(run, world),
  namedBy: 'review.reviewers',
  tier: (run) => otherTier(lastWriter(run)?.order.tier ?? run.work.tier),
  evidenceWanted,
  brief: reviewerBrief,
  answerSchema,
  recordAnswer,
  maxUnusableAnswers: () => 2,
  asksNextCandidate: true,
};

import { Confidence, type CriterionReport, Severity, type Verdict } from '@countersign/shared';
import { clip } from '@countersign/shared/wording';
import { z } from 'zod';
import type { AnswerDefect } from '../model/steps.ts';
import { type FoundObject, type JsonObject, mentionsVerdict, objectsWith, scanObjects } from './scan.ts';

const SIZE_TAG = /^loc_cap: measured=\d+ limit=\d+$/;
const MAX_FINDINGS = 100;

const Text = z.string().transform((text) => clip(text.trim(), 8000));
const Aside = Text.nullish()
  .catch(null)
  .transform((text) => text || null);
const Line = z
  .int()
  .min(1)
  .nullish()
  .catch(null)
  .transform((line) => line ?? null);
const listOf = <Item extends z.ZodType>(item: Item) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

const RaisedFinding = z.object({
  severity: Severity,
  text: Text.pipe(z.string().min(1)),
  file: Aside,
  line: Line,
  criterion: Aside,
  remedy: Aside,
});
export type RaisedFinding = z.infer<typeof RaisedFinding>;
const ReportedCriterion = z.object({ id: z.string(), status: z.enum(['met', 'partial', 'not_met']), note: Aside });
const ReportedBox = z.object({ text: z.string(), state: z.enum(['done', 'partial', 'not_done']) });

/** What an approval must be. */
const ReviewAnswer = z.object({
  verdict: z.enum(['approve', 'changes_required']),
  summary: Aside,
  confidence: Confidence.nullish(),
  criteria: listOf(ReportedCriterion),
  findings: listOf(RaisedFinding),
  resolved: listOf(z.string()),
  checklist: listOf(ReportedBox),
});
type ReviewAnswer = z.infer<typeof ReviewAnswer>;

const validItemsOf = <Item extends z.ZodType>(item: Item) =>
  z
    .array(z.unknown())
    .catch([])
    .transform((items) => items.flatMap((each) => item.safeParse(each).data ?? []) as z.infer<Item>[]);

const LooseFinding = z.preprocess(
  (value) => (typeof value === 'string' ? { text: value } : value),
  RaisedFinding.extend({ severity: Severity.catch('important') }),
);

/** What can be made of a rejection, which stands however badly it is formed. */
const LooseAnswer = ReviewAnswer.extend({
  confidence: Confidence.nullish().catch(null),
  criteria: validItemsOf(ReportedCriterion),
  findings: validItemsOf(LooseFinding),
  resolved: validItemsOf(z.string()),
  checklist: validItemsOf(ReportedBox),
});

export interface Expectations {
  criteria: string[];
  /** Whether this lens must report on every criterion. */
  mustCoverCriteria: boolean;
  /** Ids of the earlier findings that still block. */
  blockers: string[];
  blockingSeverities: Severity[];
  minConfidence: Confidence;
}

export interface Judgement extends Pick<ReviewAnswer, 'summary' | 'resolved' | 'checklist'> {
  verdict: Verdict;
  confidence: Confidence | null;
  criteria: CriterionReport[];
  findings: RaisedFinding[];
}

export const isSizeAdvice = ({ text }: { text: string }): boolean => SIZE_TAG.test(text);

const unusable = (problem: string): AnswerDefect => ({ problem, final: false });

/** Reads a reviewer's answer. A rejection counts wherever it stands; an approval must be last, valid, whole and alone. */
export function readReview(text: string, expected: Expectations): Judgement | AnswerDefect {
  const verdicts = objectsWith('verdict', scanObjects(text));
  const rejection = verdicts.flatMap(({ value }) => asRejection(value, expected) ?? []).at(-1);
  if (rejection) return rejection;

  const final = verdicts.find(({ last }) => last);
  if (!final)
    return unusable(
      verdicts.length > 0
        ? 'The verdict was not the last thing in the answer.'
        : 'The answer held no valid JSON object with a "verdict".',
    );
  const parsed = ReviewAnswer.safeParse(final.value);
  if (!parsed.success)
    return unusable(`The verdict object is not valid: ${z.prettifyError(parsed.error).replace(/\s+/g, ' ')}`);
  if (isContradicted(text, final, verdicts)) return unusable('The answer holds verdicts that contradict each other.');
  return asApproval(parsed.data, expected);
}

function isContradicted(text: string, final: FoundObject, verdicts: FoundObject[]): boolean {
  if (verdicts.some(({ value }) => value.verdict !== final.value.verdict)) return true;
  return final.value.verdict === 'approve' && mentionsVerdict(text, 'changes_required');
}

function judge(answer: ReviewAnswer, verdict: Verdict, expected: Expectations): Judgement {
  const oversized = answer.findings.filter(isSizeAdvice).map(({ criterion }) => criterion);
  const criteria = answer.criteria
    .filter(({ id }) => expected.criteria.includes(id))
    .map((report): CriterionReport => (oversized.includes(report.id) ? { ...report, status: 'advisory' } : report));
  return { ...answer, verdict, confidence: answer.confidence ?? null, criteria, findings: answer.findings };
}

function asRejection(value: JsonObject, expected: Expectations): Judgement | null {
  const answer = LooseAnswer.safeParse(value).data;
  if (!answer) return null;
  const judged = judge(answer, 'changes_required', expected);
  const substantial = answer.findings.filter((finding) => !isSizeAdvice(finding));
  const unmet = judged.criteria.some(({ status }) => status === 'partial' || status === 'not_met');
  const onlySize =
    substantial.length === 0 &&
    answer.findings.length > 0 &&
    // A finding that could not be read is still another finding.
    Array.isArray(value.findings) &&
    value.findings.length === answer.findings.length &&
    expected.blockers.every((id) => answer.resolved.includes(id));
  const objects =
    answer.verdict === 'approve'
      ? // A severity that had to be guessed makes an approval invalid, not a rejection.
        validItemsOf(RaisedFinding)
          .parse(value.findings)
          .some((finding) => !isSizeAdvice(finding) && expected.blockingSeverities.includes(finding.severity))
      : !onlySize;
  return unmet || objects ? { ...judged, findings: judged.findings.slice(0, MAX_FINDINGS) } : null;
}

function asApproval(answer: ReviewAnswer, expected: Expectations): Judgement | AnswerDefect {
  const judged = judge(answer, 'approve', expected);
  const accounted = [
    ...judged.criteria.map(({ id }) => id),
    ...answer.findings.filter(isSizeAdvice).map(({ criterion }) => criterion),
  ];
  const skipped = expected.mustCoverCriteria ? expected.criteria.filter((id) => !accounted.includes(id)) : [];
  if (skipped.length > 0) return unusable(`The approval does not report on ${skipped.join(', ')} under "criteria".`);
  const ignored = expected.blockers.filter((id) => !answer.resolved.includes(id));
  if (ignored.length > 0)
    return unusable(`The approval passes over ${ignored.join(', ')}. List each under "resolved", or ask for changes.`);
  const levels = Confidence.options;
  if (judged.confidence && levels.indexOf(judged.confidence) < levels.indexOf(expected.minConfidence)) {
    return { problem: `The approval was given with ${judged.confidence} confidence.`, final: true };
  }
  return { ...judged, findings: judged.findings.slice(0, MAX_FINDINGS) };
}

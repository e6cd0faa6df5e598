import { Confidence, type CriterionReport, type Severity, type Verdict } from '@countersign/shared';
import { z } from 'zod';
import type { AnswerDefect } from '../model/steps.ts';
import { OptionalText, unusable, validItemsOf } from './fields.ts';
import { findingOfWords, findingsIn, holdsFindings, type LooseFinding, RaisedFinding } from './findings.ts';
import { isRefusal, refusalIn, saysMoreThanVerdict } from './refusals.ts';
import { type FoundObject, type JsonObject, objectsWith, scanObjects } from './scan.ts';
import { comparableText, describeProblems, endOf, otherFields, proseAround } from './words.ts';

const SIZE_TAG = /^loc_cap: measured=\d+ limit=\d+$/;
const MAX_FINDINGS = 100;

const listOf = <Item extends z.ZodType>(item: Item) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

const ReportedCriterion = z.object({
  id: z.string(),
  status: z.enum(['met', 'partial', 'not_met']),
  note: OptionalText,
});
const ReportedBox = z.object({ text: z.string(), state: z.enum(['done', 'partial', 'not_done']) });

/** What an approval must be. */
const ReviewAnswer = z.object({
  verdict: z.enum(['approve', 'changes_required']),
  summary: OptionalText,
  confidence: Confidence.nullish(),
  criteria: listOf(ReportedCriterion),
  findings: listOf(RaisedFinding),
  resolved: listOf(z.string()),
  checklist: listOf(ReportedBox),
  changedTests: z.object({ calledFor: z.boolean(), why: OptionalText }).optional().catch(undefined),
});
type ReviewAnswer = z.infer<typeof ReviewAnswer>;

/** What can be made of a rejection, which stands however badly it is formed. */
const LooseAnswer = ReviewAnswer.omit({ verdict: true, findings: true }).extend({
  confidence: Confidence.nullish().catch(null),
  criteria: validItemsOf(ReportedCriterion),
  resolved: validItemsOf(z.string()),
  checklist: validItemsOf(ReportedBox),
});

export interface WaivedFinding {
  id: string;
  text: string;
  /** It was waived only after the reviewer had started. */
  briefedAsOpen: boolean;
}

export interface Expectations {
  criteria: string[];
  /** Whether this lens must report on every criterion. */
  mustCoverCriteria: boolean;
  /** Ids of the earlier findings that still block. */
  blockers: string[];
  /** The earlier findings that would block, had they not been waived. */
  waived?: WaivedFinding[];
  blockingSeverities: Severity[];
  minConfidence: Confidence;
  /** The head alters the base's tests, and the reviewer is to say whether the task called for that. */
  asksAboutTests?: boolean;
}

export interface Judgement extends Pick<ReviewAnswer, 'summary' | 'resolved' | 'checklist' | 'changedTests'> {
  verdict: Verdict;
  confidence: Confidence | null;
  criteria: CriterionReport[];
  findings: RaisedFinding[];
  /** The waived findings that a rejection with no other reason leaves unresolved. */
  upheldWaived?: WaivedFinding[];
}

export const isSizeAdvice = ({ text }: { text: string }): boolean => SIZE_TAG.test(text);

const UNEXPLAINED: AnswerDefect = {
  problem: 'The answer asks for changes, but does not say which. Put each under "findings", with its "text".',
  final: false,
  rejects: true,
};

const withUsualVerdict = (found: FoundObject): FoundObject =>
  found.value.verdict === 'approved' ? { ...found, value: { ...found.value, verdict: 'approve' } } : found;

/** Reads a reviewer's answer. A rejection counts wherever it stands; an approval must be last, valid, whole and alone. */
export function readReview(text: string, expected: Expectations): Judgement | AnswerDefect {
  const verdicts = objectsWith('verdict', scanObjects(text)).map(withUsualVerdict);
  const rejections = verdicts.flatMap(({ value }) => asRejection(value, expected) ?? []);
  const rejection = rejections.findLast(({ findings }) => findings.length > 0) ?? rejections.at(-1);
  if (rejection) {
    const fields = verdicts.flatMap(({ value }) => otherFields(value, isKnownField));
    // Beside a blocking finding, the prose is only the reviewer's reasoning, and is left out.
    const prose = hasBlockingFinding(rejection.findings, expected) ? '' : proseAround(text, verdicts);
    return withReasons(rejection, [prose, ...fields].join('\n'), expected);
  }

  const final = verdicts.find(({ last }) => last);
  // A refusal that gets here objects only to the size of the change, which is advice.
  const isForSize = verdicts.some(({ value }) => isRefusal(value.verdict));
  const approvalAt = final?.value.verdict === 'approve' ? final.start : undefined;
  const refusal = isForSize ? refusalIn(proseAround(text, verdicts), undefined) : refusalIn(text, approvalAt);
  if (refusal === 'stated') return brokenRejection(text, expected);
  if (refusal === 'doubtful') return unusable('The verdict approves, but the text before it seems to ask for changes.');
  if (!final)
    return unusable(
      verdicts.length > 0
        ? 'The verdict was not the last thing in the answer.'
        : 'The answer held no valid JSON object with a "verdict".',
    );
  const parsed = ReviewAnswer.safeParse(final.value);
  if (!parsed.success) return unusable(`The verdict object is not valid: ${describeProblems(parsed.error)}`);
  if (verdicts.some(({ value }) => value.verdict !== final.value.verdict))
    return unusable('The answer holds verdicts that contradict each other.');
  return asApproval(parsed.data, expected);
}

const isKnownField = (key: string): boolean => key in ReviewAnswer.shape || holdsFindings(key);

/** Sees to it that a writer is told what to change: by findings, or else by whatever `words` the answer holds. */
function withReasons(rejection: Judgement, words: string, expected: Expectations): Judgement | AnswerDefect {
  const { findings, summary, checklist, resolved } = rejection;
  const hasWords = saysMoreThanVerdict(words);
  const hasOtherReason =
    hasBlockingFinding(findings, expected) ||
    hasUnmetCriterion(rejection) ||
    checklist.some(({ state }) => state !== 'done') ||
    expected.blockers.some((id) => !resolved.includes(id));
  // Words about another reason are no new finding, which would hide that the run has stalled.
  const withWords = hasWords ? { ...rejection, summary: endOf(`${summary ?? ''}\n${words}`) } : rejection;
  if (hasOtherReason) return withWords;
  const upheldWaived = waivedFindingsUpheld(withWords, expected);
  if (upheldWaived.length > 0) return { ...withWords, upheldWaived };
  if (hasWords) return { ...rejection, findings: [...findings, findingOfWords(endOf(words))] };
  const isExplained = findings.some((finding) => !isSizeAdvice(finding)) || saysMoreThanVerdict(summary ?? '');
  return isExplained ? rejection : UNEXPLAINED;
}

/** Words that name no waived finding may be about something new, so they are not put down to one. */
function waivedFindingsUpheld(
  { summary, findings, resolved }: Judgement,
  { waived = [] }: Expectations,
): WaivedFinding[] {
  const words = summary ?? '';
  const isSilent = findings.length === 0 && !saysMoreThanVerdict(words);
  const isNamed = ({ id, text }: WaivedFinding): boolean =>
    words.match(/\bF-\d+/g)?.includes(id) || comparableText(words).includes(comparableText(text));
  return waived.filter((each) => !resolved.includes(each.id) && (each.briefedAsOpen || isSilent || isNamed(each)));
}

/** Nothing but the verdict can be read for certain, so the whole answer is one finding, and none is resolved. */
function brokenRejection(text: string, expected: Expectations): Judgement | AnswerDefect {
  const finding = findingOfWords(endOf(text));
  // Its severity is a guess. If that did not block, a waiver of another finding would overrule the whole rejection.
  const severity = expected.blockingSeverities.includes(finding.severity) ? finding.severity : 'critical';
  const findings = saysMoreThanVerdict(text) ? [{ ...finding, severity }] : [];
  return withReasons(judge({ ...LooseAnswer.parse({}), findings }, 'changes_required', expected), '', expected);
}

const hasBlockingFinding = (findings: LooseFinding[], { blockingSeverities }: Expectations): boolean =>
  findings.some(
    (finding) => !isSizeAdvice(finding) && finding.severity && blockingSeverities.includes(finding.severity),
  );

const hasUnmetCriterion = ({ criteria }: Judgement): boolean =>
  criteria.some(({ status }) => status === 'partial' || status === 'not_met');

function judge(answer: Omit<ReviewAnswer, 'verdict'>, verdict: Verdict, expected: Expectations): Judgement {
  const oversized = answer.findings.filter(isSizeAdvice).map(({ criterion }) => criterion);
  const criteria = answer.criteria
    .filter(({ id }) => expected.criteria.includes(id))
    .map((report): CriterionReport => (oversized.includes(report.id) ? { ...report, status: 'advisory' } : report));
  const changedTests = expected.asksAboutTests ? answer.changedTests : undefined;
  return { ...answer, verdict, confidence: answer.confidence ?? null, criteria, changedTests };
}

/** To say that tests were changed without cause is to object, unless a finding, even a waived one, may say so already. */
function withUncalledForTests(findings: LooseFinding[], value: JsonObject, expected: Expectations): LooseFinding[] {
  const { changedTests, resolved } = LooseAnswer.parse(value);
  if (!expected.asksAboutTests || changedTests?.calledFor !== false) return findings;
  const isSaid =
    hasBlockingFinding(findings, expected) ||
    expected.blockers.some((id) => !resolved.includes(id)) ||
    Boolean(expected.waived?.length);
  const text = `The task did not call for the changes to the existing tests. ${changedTests.why ?? ''}`.trim();
  return isSaid ? findings : [...findings, { ...findingOfWords(text), severity: 'critical' }];
}

function asRejection(value: JsonObject, expected: Expectations): Judgement | null {
  const refuses = isRefusal(value.verdict);
  const loose = withUncalledForTests(findingsIn(value), value, expected);
  const findings = loose.map((finding) => ({ ...finding, severity: finding.severity ?? 'important' }));
  const judged = judge({ ...LooseAnswer.parse(value), findings }, 'changes_required', expected);
  const onlySize =
    findings.length > 0 &&
    findings.every(isSizeAdvice) &&
    // A finding that could not be read is still another finding.
    Array.isArray(value.findings) &&
    value.findings.length === findings.length &&
    expected.blockers.every((id) => judged.resolved.includes(id));
  // A severity that had to be guessed makes an approval invalid, not a rejection.
  const objects = hasUnmetCriterion(judged) || (refuses ? !onlySize : hasBlockingFinding(loose, expected));
  return objects ? { ...judged, findings: findings.slice(0, MAX_FINDINGS) } : null;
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
  return tooUnsure(judged, expected) ?? { ...judged, findings: judged.findings.slice(0, MAX_FINDINGS) };
}

const givenWith = (confidence: Confidence): string => `The approval was given with ${confidence} confidence.`;

/** For a verdict that would let the work go on. The reviewer's own words say what it is unsure of. */
export function tooUnsure({ confidence, summary }: Judgement, { minConfidence }: Expectations): AnswerDefect | null {
  const levels = Confidence.options;
  if (!confidence || levels.indexOf(confidence) >= levels.indexOf(minConfidence)) return null;
  const said = summary ? ` It said: ${summary}` : '';
  return { problem: `${givenWith(confidence)}${said}`, final: true };
}

export const isUnsureApproval = (defect: AnswerDefect | null): boolean =>
  defect?.problem.startsWith(givenWith('low')) ?? false;

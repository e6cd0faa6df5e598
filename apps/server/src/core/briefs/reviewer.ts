import { clip } from '@countersign/shared/wording';
import { concernsAtHand } from '../model/pieces.ts';
import { type FindingRecord, isUnsettled, type RoundKey, type RunRecord } from '../model/run.ts';
import { type AgentStep, isWriterStep } from '../model/steps.ts';
import { expectationsOf, findingsBefore } from '../policy/expectations.ts';
import { roundOf } from '../policy/rounds.ts';
import { criteriaWaivedFor, waiverOf } from '../policy/waivers.ts';
import { DIFF_LIMIT_BYTES, presentDiff, suspiciousChanges } from './diff.ts';
import { type Brief, baseMovedSince, type Evidence, lastSeenBy } from './evidence.ts';
import { handoffsForReviewers } from './handoffs.ts';
import { houseRules } from './house-rules.ts';
import { lessonsSection } from './lessons.ts';
import { type BriefText, bullets, fenced, paragraphs, section } from './markdown.ts';
import { earlierRulings } from './objections.ts';
import { checklistAudit, disputedTests, pieceSection, planSection } from './plan-sections.ts';
import { proofSection } from './proof.ts';
import { reproductionsSection } from './reproductions.ts';
import { reviewForm } from './review-form.ts';
import { focusOf, reviewMethod, usingTheCheckout } from './review-method.ts';
import {
  checkResults,
  DATA_WARNING,
  findingText,
  laterInstructions,
  repairNotice,
  taskSections,
  waivedSection,
} from './sections.ts';

const MAX_ACCOUNTS = 5;
const ACCOUNT_LENGTH = 2000;

/** What the writers of the work at hand last said that they did. */
function writersAccount({ steps }: RunRecord, task: string | null): BriefText {
  const accounts = steps
    .filter(isWriterStep)
    .flatMap(({ order, summary }) => (summary && (task === null || order.task === task) ? summary : []))
    .slice(-MAX_ACCOUNTS)
    .map((summary) => clip(summary, ACCOUNT_LENGTH));
  const lead =
    'These are claims, and a later one may correct an earlier one. Check them against the diff. Work or tests that are claimed and not there are a finding, and so is a change of behaviour that goes unmentioned and unasked.';
  return accounts.length > 0 && section("The writer's account", lead, fenced(bullets(accounts)));
}

function earlierFindingsSection(run: RunRecord, findings: FindingRecord[]): BriefText {
  const lead =
    "Check each open one against the code. The writer's word is a claim, not evidence, but where it shows that a finding is mistaken, resolve that finding.";
  const entries = findings.map((finding) => findingText(run, finding));
  return entries.length > 0 && section('Earlier findings', lead, fenced(bullets(entries)));
}

const ON_REPRODUCTIONS =
  'Where one passes, check that the defect is mended, and not only this case of it. Where one fails and the writer disputes it, judge whether it asks for the right behaviour: listing its finding under "resolved" sets it aside for good. Any other that fails keeps its finding open.';

/** So that one fault is not raised twice, nor a remedy undone by the next lens. */
function otherLensesFindings(run: RunRecord, { lens, task }: RoundKey, own: FindingRecord[]): BriefText {
  const entries = run.review.findings
    .filter((finding) => finding.task === task && ![lens, 'plan'].includes(finding.lens) && !own.includes(finding))
    .filter(({ id }) => !waiverOf(run, id))
    .map((finding) => `From the ${finding.lens} review: ${findingText(run, finding)}`);
  const lead =
    'These are for the other review to resolve. Do not raise one again, and ask to undo its remedy only if that has done harm.';
  return lens !== 'plan' && entries.length > 0 && section("Other reviews' findings", lead, fenced(bullets(entries)));
}

/** The files that conflicted when other work was merged in after this head. */
function conflictsSince({ steps }: RunRecord, head: string): string[] {
  const later = steps.slice(steps.findIndex((step) => step.head === head));
  return [...new Set(later.flatMap(({ result }) => (result?.kind === 'sync' ? result.conflicts : [])))];
}

function sinceLastLook(run: RunRecord, step: AgentStep, { since }: Evidence): BriefText {
  const lastSeen = lastSeenBy(run, step);
  const text = since && presentDiff(since, DIFF_LIMIT_BYTES / 2).text;
  if (lastSeen === null || !baseMovedSince(run, lastSeen))
    return section('What changed since this review last looked', text);
  const conflicts = conflictsSince(run, lastSeen);
  return section(
    'What changed since this review last looked',
    `The base has been merged in: this review last saw ${lastSeen}, and the work now stands on ${run.base}. What came with the base is other people's work, and is neither shown nor yours to judge. Check that this change still fits it, and undoes none of it.`,
    conflicts.length > 0 && paragraphs('These files conflicted:', bullets(conflicts)),
    text
      ? paragraphs(
          "This is the resolution, with any other edit since: how the commit differs from git's own merge of the two, in which each conflict is marked.",
          text,
        )
      : 'The resolution cannot be shown on its own, but it is part of the change above.',
  );
}

function adviceOnWaivers(criteria: string[]): string {
  const advice = 'Do not raise one again, in these words or others, and do not ask for changes because of one.';
  if (criteria.length === 0) return advice;
  return `${advice} Report ${[...new Set(criteria)].join(', ')} as met unless something else is wrong, and then raise that as a finding.`;
}

export function reviewerBrief(run: RunRecord, step: AgentStep, evidence: Evidence): Brief {
  const { order } = step;
  const roundKey = roundOf(order);
  const expected = expectationsOf(run, order);
  const ofPlan = order.lens === 'plan';
  const diff = evidence.diff && presentDiff(evidence.diff, DIFF_LIMIT_BYTES);
  const earlier = findingsBefore(run, order).filter(({ id }) => !waiverOf(run, id));
  const extras = { reproductions: !ofPlan, checklist: run.mode === 'checklist' && order.task === null };
  const text = paragraphs(
    `# Review: ${focusOf(run, roundKey.lens).question}`,
    `Another agent ${ofPlan ? 'wrote the plan below, which others will follow' : 'did the work below, which may be merged without a person reading it'}. This is round ${roundKey.round} of the ${roundKey.lens} review. ${ofPlan ? 'None of it is built yet, so a criterion is "met" if what you are judging would deliver its share of it.' : `Your checkout is at commit ${roundKey.head}.`}`,
    DATA_WARNING,
    taskSections(run),
    laterInstructions(
      run.operator.revisions,
      run.operator.steers.filter(({ status }) => status === 'delivered'),
    ),
    houseRules(run, evidence),
    lessonsSection(evidence),
    ofPlan && order.task === null ? planSection(run, order.part) : pieceSection(run, order.task),
    order.task === null && checklistAudit(run),
    disputedTests(run, order.task),
    !ofPlan && checkResults(run),
    !ofPlan && proofSection(run),
    !ofPlan && writersAccount(run, order.task),
    section("The writer's concerns", concernsAtHand(run).length > 0 && fenced(bullets(concernsAtHand(run)))),
    !ofPlan && handoffsForReviewers(run, order.task),
    earlierFindingsSection(run, earlier),
    reproductionsSection(earlier.filter(isUnsettled), ON_REPRODUCTIONS),
    otherLensesFindings(run, roundKey, earlier),
    earlierRulings(run),
    waivedSection(run, adviceOnWaivers(criteriaWaivedFor(run, roundKey))),
    section(
      'Look closely at',
      evidence.diff && bullets(suspiciousChanges(evidence.diff, evidence.isTestFile, run.settings.verify)),
    ),
    !ofPlan && section('The change', diff?.text ?? 'No file differs.'),
    sinceLastLook(run, step, evidence),
    usingTheCheckout(run, ofPlan, evidence),
    reviewMethod(run, roundKey.lens, expected, evidence),
    repairNotice(order.repair),
    reviewForm(expected, extras, earlier.some(isUnsettled)),
  );
  return { text, omitted: diff?.omitted ?? 'nothing' };
}

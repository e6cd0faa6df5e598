import type { Lens } from '@countersign/shared';
import type { Expectations } from '../answers/review.ts';
import { concernsAtHand } from '../model/pieces.ts';
import type { RunRecord } from '../model/run.ts';
import type { AgentStep } from '../model/steps.ts';
import { expectationsOf, findingsBefore } from '../policy/expectations.ts';
import { roundOf } from '../policy/rounds.ts';
import { criteriaWaivedFor, waiverOf } from '../policy/waivers.ts';
import { DIFF_LIMIT_BYTES, presentDiff, suspiciousChanges } from './diff.ts';
import { type Brief, baseMovedSince, type Evidence, lastSeenBy } from './evidence.ts';
import { houseRules } from './house-rules.ts';
import { type BriefText, bullets, fenced, paragraphs, section } from './markdown.ts';
import { checklistAudit, disputedTests, pieceSection, planSection } from './plan-sections.ts';
import { proofSection } from './proof.ts';
import {
  checkResults,
  DATA_WARNING,
  findingText,
  laterInstructions,
  repairNotice,
  taskSections,
  waivedSection,
} from './sections.ts';

const AS_ASKED = [
  'Criteria, or parts of the task, that are unmet or only appear to be met.',
  'Edits beyond the task: unasked features, refactors and dependencies.',
];
const WELL_MADE = [
  'Defects: wrong results, unhandled errors, edge cases, races, broken callers.',
  'Code that breaks the house rules, or that the next maintainer could not follow.',
];
const ALWAYS = [
  'Tests that are weakened, skipped or deleted, or that would pass without the change.',
  'Secrets, injection and other unsafe handling of input.',
  'Migrations that lose data or cannot run on a live system.',
];

const FOCUS: Record<Lens, { question: string; faults: string[] }> = {
  spec: {
    question: 'Is this what was asked, no more and no less?',
    faults: [...AS_ASKED, 'Defects that keep it from doing what was asked.', ...ALWAYS],
  },
  quality: { question: 'Is this correct, safe and well made?', faults: [...WELL_MADE, ...AS_ASKED, ...ALWAYS] },
  diff: {
    question: 'Is this what was asked, and is it correct, safe and well made?',
    faults: [...AS_ASKED, ...WELL_MADE, ...ALWAYS],
  },
  task: {
    question:
      'Is this one part of the work done as described, and done well? Report a criterion as met if this part does its share of it.',
    faults: [...AS_ASKED, ...WELL_MADE, ...ALWAYS],
  },
  plan: {
    question: 'Would following this plan deliver what was asked?',
    faults: [
      'Criteria, or parts of the task, that nothing in the plan delivers.',
      'Work beyond the task.',
      'Parts that are vague, too large to review, in the wrong order, or at odds with the code as it is.',
      'Unsafe migrations, and behaviour that no test would cover.',
    ],
  },
};

function method(lens: Lens, { blockingSeverities }: Expectations): BriefText {
  return section(
    'How to review',
    'Read the surrounding code as well. You may only read: change no file and make no commit. Look for:',
    bullets(FOCUS[lens].faults),
    'Give evidence for each finding: the file and line, and the input or situation that goes wrong. Raise what you can show, and everything you can show in this one pass.',
    `A finding is \`critical\` if it breaks the task, loses data or opens a hole; \`important\` if it should be mended before merging; otherwise a \`suggestion\`. In this run these block: ${blockingSeverities.join(', ')}.`,
    'If the change exceeds a size limit that the task or the house rules set, say so in a finding of its own whose whole text is `loc_cap: measured=N limit=M`, with the two numbers and no other word. That is advice, and does not block.',
  );
}

const CHECKLIST_FIELD = `\n  "checklist": [{ "text": "the box's words", "state": "done" or "partial" or "not_done" }],`;

function answerForm({ criteria, mustCoverCriteria, blockers }: Expectations, auditsChecklist: boolean): BriefText {
  return section(
    'Your answer',
    'End your answer with exactly one JSON object in this form, and write nothing after it.',
    fenced(`{
  "summary": "your judgement, in a sentence or two",
  "criteria": [{ "id": "a criterion's id", "status": "met" or "partial" or "not_met", "note": "the evidence" }],
  "findings": [{ "severity": "critical" or "important" or "suggestion", "text": "what is wrong",
                 "file": "path", "line": 12, "criterion": "its id, if one applies", "remedy": "what would mend it" }],
  "resolved": ["ids of earlier findings that no longer stand"],${auditsChecklist ? CHECKLIST_FIELD : ''}
  "confidence": "high" or "medium" or "low",
  "verdict": "approve" or "changes_required"
}`),
    bullets([
      ...(mustCoverCriteria && criteria.length > 0 ? [`Report on every criterion: ${criteria.join(', ')}.`] : []),
      ...(blockers.length > 0
        ? [`You can approve only if each of these is under "resolved": ${blockers.join(', ')}.`]
        : []),
      '"findings" is for new findings. An earlier one that still stands stays open by itself.',
      'If you ask for changes, say what must change: the writer is told only what this object holds.',
      'Approve only if no criterion is unmet and nothing blocks.',
    ]),
  );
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
  const earlier = findingsBefore(run, order)
    .filter(({ id }) => !waiverOf(run, id))
    .map((finding) => findingText(run, finding));
  const text = paragraphs(
    `# Review: ${FOCUS[roundKey.lens].question}`,
    `Another agent did the work below, and nobody else may look at it before it ships. This is round ${roundKey.round} of the ${roundKey.lens} review. ${ofPlan ? 'None of it is built yet, so a criterion is "met" if what you are judging would deliver its share of it.' : `The worktree is at commit ${roundKey.head}.`}`,
    DATA_WARNING,
    taskSections(run),
    laterInstructions(
      run.operator.revisions,
      run.operator.steers.filter(({ status }) => status === 'delivered'),
    ),
    houseRules(run, evidence),
    ofPlan && order.task === null ? planSection(run, order.part) : pieceSection(run, order.task),
    order.task === null && checklistAudit(run),
    disputedTests(run, order.task),
    !ofPlan && checkResults(run),
    !ofPlan && proofSection(run),
    section("The writer's concerns", concernsAtHand(run).length > 0 && fenced(bullets(concernsAtHand(run)))),
    section(
      'Earlier findings',
      earlier.length > 0 &&
        paragraphs(
          "Check each open one against the code. The writer's word is a claim, not evidence.",
          fenced(bullets(earlier)),
        ),
    ),
    waivedSection(run, adviceOnWaivers(criteriaWaivedFor(run, roundKey))),
    section(
      'Look closely at',
      evidence.diff && bullets(suspiciousChanges(evidence.diff, evidence.isTestFile, run.settings.verify)),
    ),
    !ofPlan && section('The change', diff?.text ?? 'No file differs.'),
    sinceLastLook(run, step, evidence),
    method(roundKey.lens, expected),
    repairNotice(order.repair),
    answerForm(expected, run.mode === 'checklist' && order.task === null),
  );
  return { text, omitted: diff?.omitted ?? 'nothing' };
}

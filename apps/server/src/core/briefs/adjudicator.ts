import type { FindingRecord, RunRecord } from '../model/run.ts';
import type { AgentStep } from '../model/steps.ts';
import { findingsInDispute, roundOf } from '../policy/rounds.ts';
import { sampleAnswer } from './answer-form.ts';
import { DIFF_LIMIT_BYTES, presentDiff } from './diff.ts';
import type { Brief, Evidence } from './evidence.ts';
import { houseRules } from './house-rules.ts';
import { type BriefText, bullets, fenced, paragraphs, section } from './markdown.ts';
import { pieceSection, planSection } from './plan-sections.ts';
import { proofSection } from './proof.ts';
import { reproductionsSection } from './reproductions.ts';
import { usingTheCheckout } from './review-method.ts';
import {
  checkResults,
  DATA_WARNING,
  findingText,
  laterInstructions,
  repairNotice,
  roundHistory,
  taskSections,
  waivedSection,
} from './sections.ts';

const ON_REPRODUCTIONS =
  'One that fails is strong evidence, but a model wrote it. Judge whether it asks for behaviour that the task calls for, and whether it fails for the reason given. Clearing the work, or dismissing its finding, sets it aside for good.';

/** The reviews so far do not hold a finding that was handed on from a finished task. */
function openObjections(run: RunRecord, findings: FindingRecord[]): BriefText {
  const entries = findings.map((finding) => findingText(run, finding, true));
  return entries.length > 0 && section('The findings that are still open', fenced(bullets(entries)));
}

/** Alternatives stand where the verdict would, so that an agent which echoes the form has ruled nothing. */
function rulingForm(head: string): BriefText {
  const reasons = 'Your ruling on each open objection, with the evidence';
  return section(
    'Your answer',
    sampleAnswer({ reasons, dismissed: [], head, verdict: 'cleared | rejected' }, [
      'Choose one of the two verdicts, and leave "head" as it is. Write nothing after the object.',
      '"dismissed" holds the ids of findings, and is often empty.',
    ]),
  );
}

/** Blind: it names no agent, and holds nothing that the writer said about its own work. */
export function adjudicatorBrief(run: RunRecord, { order }: AgentStep, evidence: Evidence): Brief {
  const diff = evidence.diff && presentDiff(evidence.diff, DIFF_LIMIT_BYTES);
  const ofPlan = order.role === 'arbitrate';
  const open = findingsInDispute(run, roundOf(order));
  const text = paragraphs(
    '# Adjudicate: may this go on?',
    `The ${order.lens} review of the work below has used up its rounds and still objects. You decide whether ${order.subject} may go on as it is. If you clear it, nothing more is mended.`,
    DATA_WARNING,
    taskSections(run),
    laterInstructions(
      run.operator.revisions,
      run.operator.steers.filter(({ status }) => status === 'delivered'),
    ),
    houseRules(run, evidence),
    ofPlan ? planSection(run, null) : paragraphs(pieceSection(run, order.task), checkResults(run), proofSection(run)),
    section('The change', diff?.text),
    roundHistory(run, true),
    openObjections(run, open),
    reproductionsSection(open, ON_REPRODUCTIONS),
    waivedSection(run, 'None of them is a reason to reject, or to hold a criterion unmet.'),
    usingTheCheckout(run, ofPlan, evidence),
    section(
      'How to decide',
      bullets([
        'Check each open objection against the code yourself. Your turns are few, so do not review the rest afresh.',
        'Clear it if it does what was asked and what remains is taste, mistaken, beyond the task, or was there before this change.',
        'Reject it if a criterion is unmet or a real defect stands. Effort already spent is no reason to clear.',
        'Whatever your verdict, list under "dismissed" each open finding that you have shown to be mistaken. Nobody can hold the work on it again, so leave out any that you are unsure of.',
      ]),
    ),
    repairNotice(order.repair),
    rulingForm(order.subject),
  );
  return { text, omitted: diff?.omitted ?? 'nothing' };
}

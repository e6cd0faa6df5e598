import type { RunRecord } from '../model/run.ts';
import type { AgentStep } from '../model/steps.ts';
import { DIFF_LIMIT_BYTES, presentDiff } from './diff.ts';
import type { Brief, Evidence } from './evidence.ts';
import { houseRules } from './house-rules.ts';
import { bullets, fenced, paragraphs, section } from './markdown.ts';
import { pieceSection, planSection } from './plan-sections.ts';
import { proofSection } from './proof.ts';
import {
  checkResults,
  DATA_WARNING,
  laterInstructions,
  repairNotice,
  roundHistory,
  taskSections,
  waivedSection,
} from './sections.ts';

/** Blind: it names no agent, and holds nothing that the writer said about its own work. */
export function adjudicatorBrief(run: RunRecord, { order }: AgentStep, evidence: Evidence): Brief {
  const diff = evidence.diff && presentDiff(evidence.diff, DIFF_LIMIT_BYTES);
  const text = paragraphs(
    '# Adjudicate: may this go on?',
    `The ${order.lens} review of the work below has used up its rounds and still objects. You decide whether ${order.subject} may go on as it is. There will be no further rework.`,
    DATA_WARNING,
    taskSections(run),
    laterInstructions(
      run.operator.revisions,
      run.operator.steers.filter(({ status }) => status === 'delivered'),
    ),
    houseRules(run, evidence),
    order.role === 'arbitrate'
      ? planSection(run, null)
      : paragraphs(pieceSection(run, order.task), checkResults(run), proofSection(run)),
    section('The change', diff?.text),
    roundHistory(run, true),
    waivedSection(run, 'None of them is a reason to reject, or to hold a criterion unmet.'),
    section(
      'How to decide',
      bullets([
        'Check each open objection against the code yourself. You may only read, and your turns are few.',
        'Clear it if it does what was asked and what remains is taste, mistaken, or beyond the task.',
        'Reject it if a criterion is unmet or a real defect stands. Effort already spent is no reason to clear.',
        'Whatever your verdict, list under "dismissed" each open finding that you have shown to be mistaken. Nobody can hold the work on it again, so leave out any that you are unsure of.',
      ]),
    ),
    repairNotice(order.repair),
    section(
      'Your answer',
      'End your answer with exactly one JSON object in this form, and write nothing after it.',
      fenced(`{
  "reasons": "your ruling on each open objection, with the evidence",
  "dismissed": ["ids of open findings that are mistaken, if any"],
  "head": "${order.subject}",
  "verdict": "cleared" or "rejected"
}`),
    ),
  );
  return { text, omitted: diff?.omitted ?? 'nothing' };
}

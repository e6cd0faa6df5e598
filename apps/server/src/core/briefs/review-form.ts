// The form of a reviewer's answer.
import { Confidence } from '@countersign/shared';
import type { Expectations } from '../answers/review.ts';
import { sampleAnswer } from './answer-form.ts';
import { type BriefText, section } from './markdown.ts';

interface Extras {
  reproductions: boolean;
  checklist: boolean;
}

/** Alternatives stand where a verdict would, so that an agent which echoes the form has said nothing. */
function sampleOf(
  { criteria: [criterion], asksAboutTests }: Expectations,
  { reproductions, checklist }: Extras,
): object {
  const reproduce = { command: 'The command', files: [{ path: 'path/of/a/new/file', content: 'Its text' }] };
  return {
    summary: 'Your judgement and what you ran, in two or three sentences',
    criteria: criterion ? [{ id: criterion, status: 'met | partial | not_met', note: 'The evidence' }] : [],
    findings: [
      {
        severity: 'critical | important | suggestion',
        text: 'What is wrong',
        file: 'path/of/the/file',
        line: 12,
        criterion: criterion ? 'Its id, or null' : null,
        remedy: 'What would mend it',
        ...(reproductions && { reproduce }),
      },
    ],
    resolved: [],
    ...(checklist && { checklist: [{ text: "The box's words", state: 'done | partial | not_done' }] }),
    ...(asksAboutTests && {
      changedTests: { calledFor: true, why: 'What in the task calls for them, or what was weakened' },
    }),
    confidence: 'high | medium | low',
    verdict: 'approve | changes_required',
  };
}

function confidenceNote({ minConfidence }: Expectations): string | false {
  const tooLow = Confidence.options.slice(0, Confidence.options.indexOf(minConfidence));
  return (
    tooLow.length > 0 &&
    `An approval with ${tooLow.map((level) => `"${level}"`).join(' or ')} confidence does not count, and the work goes to another reviewer or a person. If you are that unsure, say of what in "summary".`
  );
}

export function reviewForm(expected: Expectations, extras: Extras, hasEarlierFindings: boolean): BriefText {
  const { criteria, mustCoverCriteria, blockers } = expected;
  return section(
    'Your answer',
    sampleAnswer(sampleOf(expected, extras), [
      'Where values are parted by "|", choose one. Write nothing after the object.',
      criteria.length > 0 &&
        (mustCoverCriteria
          ? `Report on every criterion: ${criteria.join(', ')}.`
          : 'Under "criteria", list only those that you find unmet.'),
      `"findings" is for new findings, and may be empty. ${extras.reproductions ? '"file", "line" and "reproduce"' : '"file" and "line"'} may be null.`,
      hasEarlierFindings &&
        '"resolved" lists the ids of the earlier findings that no longer stand, because they are mended or were mistaken. The others stay open by themselves.',
      blockers.length > 0 && `You can approve only if each of these is under "resolved": ${blockers.join(', ')}.`,
      Boolean(expected.asksAboutTests) &&
        'You must fill in "changedTests". Its "calledFor" is false if an existing test was weakened, skipped or removed and the task did not call for that.',
      'If you ask for changes, say what must change: the writer is told only what this object holds.',
      'Approve only if no criterion is unmet and nothing blocks.',
      confidenceNote(expected),
    ]),
  );
}

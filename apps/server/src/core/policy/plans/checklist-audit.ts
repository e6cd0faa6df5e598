import type { RaisedFinding } from '../../answers/findings.ts';
import type { Judgement } from '../../answers/review.ts';
import { comparableText } from '../../answers/words.ts';
import type { Recorder } from '../../decision/flow.ts';
import { boxesOf } from '../../model/pieces.ts';

/** Reviewers copy a box with its tick, or without its punctuation. */
const wordsOfBox = (text: string): string => comparableText(text.replace(/^\W*\[[ xX]\]/, ''));

const undoneBox = (text: string): RaisedFinding => ({
  severity: 'critical',
  text: `This checklist item is not done: ${text}`,
  file: null,
  line: null,
  criterion: null,
  remedy: 'Do it, then tick it again.',
});

/** Corrects the checklist by the final review's report. An item that is not done blocks, even one that matches no box. */
export function correctChecklist(c: Recorder, judged: Judgement): Judgement {
  const boxes = boxesOf(c.run);
  if (boxes.length === 0) return judged;
  const ticks = boxes.map(({ done }) => done);
  const reported = new Set<number>();
  const undone: RaisedFinding[] = [];
  for (const { text, state } of judged.checklist) {
    const index = boxes.findIndex((box, place) => !reported.has(place) && wordsOfBox(box.text) === wordsOfBox(text));
    reported.add(index);
    if (index >= 0) ticks[index] = state === 'done';
    if (state !== 'done') undone.push(undoneBox(boxes[index]?.text ?? text));
  }
  if (ticks.some((done, index) => done !== boxes[index]?.done)) c.emit({ type: 'boxes_ticked', ticks });
  return undone.length === 0
    ? judged
    : { ...judged, verdict: 'changes_required', findings: [...judged.findings, ...undone] };
}

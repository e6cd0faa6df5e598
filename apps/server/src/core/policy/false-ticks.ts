import type { Judgement, RaisedFinding } from '../answers/review.ts';
import type { Recorder } from '../engine/flow.ts';
import { oneLine } from '../model/phrases.ts';
import { boxesOf } from '../model/pieces.ts';

/** Corrects the checklist by the final review's report. A box that is not done blocks, whatever the verdict said. */
export function correctChecklist(c: Recorder, judged: Judgement): Judgement {
  const boxes = boxesOf(c.run);
  const reports = [...judged.checklist];
  const states = boxes.map((box) => {
    const index = reports.findIndex(({ text }) => oneLine(text).toLowerCase() === oneLine(box.text).toLowerCase());
    return index < 0 ? undefined : reports.splice(index, 1)[0]?.state;
  });
  const ticks = boxes.map(({ done }, index) => (states[index] === undefined ? done : states[index] === 'done'));
  if (ticks.some((done, index) => done !== boxes[index]?.done)) c.emit({ type: 'boxes_ticked', ticks });

  const undone = boxes
    .filter((_, index) => states[index] === 'partial' || states[index] === 'not_done')
    .map(
      ({ text }): RaisedFinding => ({
        severity: 'critical',
        text: `This checklist item is not done: ${text}`,
        file: null,
        line: null,
        criterion: null,
        remedy: 'Do it, then tick it again.',
      }),
    );
  return undone.length === 0
    ? judged
    : { ...judged, verdict: 'changes_required', findings: [...judged.findings, ...undone] };
}

import { oneLine } from '@countersign/shared/wording';
import type { Box } from '../model/pieces.ts';

const BOX_LINE = /^\s*[-*+]\s+\[([ xX])\]\s*(.*)$/;

export const writeStatusFile = (boxes: Box[]): string =>
  boxes.map(({ text, done }) => `- [${done ? 'x' : ' '}] ${oneLine(text)}\n`).join('');

/** Goes by position while the file has its lines, else by wording. A box that cannot be found stays as it was. */
export function readStatusFile(text: string, boxes: Box[]): boolean[] {
  const lines = text.split(/\r?\n/).flatMap((line) => {
    const [, mark, words] = BOX_LINE.exec(line) ?? [];
    return mark === undefined ? [] : [{ text: oneLine(words ?? ''), done: mark !== ' ' }];
  });
  if (lines.length === boxes.length) return lines.map(({ done }) => done);
  return boxes.map((box) => {
    const index = lines.findIndex((line) => line.text === oneLine(box.text));
    return index < 0 ? box.done : (lines.splice(index, 1)[0]?.done ?? box.done);
  });
}

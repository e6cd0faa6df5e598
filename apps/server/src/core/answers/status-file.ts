import { oneLine } from '@countersign/shared/wording';
import type { Box } from '../model/pieces.ts';

const BOX_LINE = /^\s*[-*+]\s+\[([ xX])\](.*)/s;

export const writeStatusFile = (boxes: Box[]): string =>
  boxes.map(({ text, done }) => `- [${done ? 'x' : ' '}] ${oneLine(text)}\n`).join('');

/** Goes by position while the file has its lines, else by wording. A box that cannot be found stays as it was. */
export function readStatusFile(text: string, boxes: Box[]): boolean[] {
  const lines = text.split(/\r?\n/).flatMap((line) => {
    const [, mark, words] = BOX_LINE.exec(line) ?? [];
    return mark === undefined ? [] : [{ text: oneLine(words ?? ''), done: mark !== ' ' }];
  });
  if (lines.length === boxes.length) return lines.map(({ done }) => done);
  // Boxes with the same words take the lines with those words in order.
  const ticks = new Map<string, boolean[]>();
  for (const { text, done } of lines.toReversed()) if (!ticks.get(text)?.push(done)) ticks.set(text, [done]);
  return boxes.map(({ text, done }) => ticks.get(oneLine(text))?.pop() ?? done);
}

import { oneLine } from '@countersign/shared/wording';
import { type Item, readItems } from './items.ts';

/** An item with all that is nested under it, on one line. */
export const wholeItem = ({ text, children }: Item): string =>
  [text, children.map(wholeItem).join('; ')].join(' ').trim();

/** The criteria in a field of free text: each item if it is only a list, and otherwise all of it as one. */
export function criteriaIn(place: string, text: string): string[] {
  const { items, lines } = readItems(place, text);
  const outside = [...lines];
  for (const { line, end } of items) outside.fill('', line - 1, end);
  const isList = outside.every((line) => /^$|^#|:$/.test(line.trim()));
  return (isList && items.length > 0 ? items.map(wholeItem) : [oneLine(text)]).filter(Boolean);
}

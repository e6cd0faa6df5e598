import { oneLine } from '@countersign/shared/wording';
import { type Item, readItems } from './items.ts';

/** An item with all that is nested under it, on one line. */
export const wholeItem = ({ text, children }: Item): string =>
  [text, children.map(wholeItem).join('; ')].join(' ').trim();

/** The criteria in a field of free text: each item if it is only a list, and otherwise all of it as one. */
export function criteriaIn(place: string, text: string): string[] {
  const { items, lines } = readItems(place, text);
  const isInItem = (index: number): boolean => items.some(({ line, end }) => line <= index + 1 && index < end);
  const isList = lines.every((line, index) => !line.trim() || /^#|:$/.test(line.trim()) || isInItem(index));
  return (isList && items.length > 0 ? items.map(wholeItem) : [oneLine(text)]).filter(Boolean);
}

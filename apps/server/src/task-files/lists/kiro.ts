// Kiro's `tasks.md`: a step for each open top-level item.

import { INPUT_LIMITS } from '@countersign/shared';
import { checkCount, checkSteps } from '../task-limits.ts';
import { wholeItem } from './criteria.ts';
import { type Item, type Items, outerBoxes, plain, readItems, withDescendants } from './items.ts';
import type { TaskList } from './list.ts';
import type { MarkdownFile } from './markdown-file.ts';
import { boxText, documentsBeside, hasPlanTitle, isTasksFile, openBoxes, planAsList, taskBoxes } from './plan.ts';

export const KIRO_DOCUMENTS = ['requirements.md', 'bugfix.md', 'design.md'];

const CRITERIA_IN_REQUIREMENT = 1e6;
const NUMBER = /^[*~\s]*(?:Task )?(\d+(?:\.\d+[a-z]?)+|\d+[a-z]?(?=[.:)]))[.:)]?[*\s]/i;
const HEADING_NUMBER = /^\W*(?:(?:Task|Phase|Requirement) )?(\d+)\b(?!\.\d)/i;
const CLOSING = /\b(criteria|checklist|definition of done|metrics|quality gates|notes)$/i;
const REFERENCES = /(?:^|[_*(] ?)Requirements?:[\s*_]*(\d.*)/i;

const numberOf = ({ text, bullet }: Item): string | undefined => NUMBER.exec(text)?.[1] ?? /^\d+/.exec(bullet)?.[0];

export function isKiro(path: string, { items, headings, lines }: Items): boolean {
  const boxes = taskBoxes(items);
  if (outerBoxes(items).length > 0 && isTasksFile(path) && /(^|\/)\.kiro\//.test(path)) return true;
  const isNamedSo =
    isTasksFile(path) || hasPlanTitle(headings[0]?.text) || lines.some((line) => /_Requirements:/.test(line));
  return isNamedSo && boxes.filter(({ text }) => NUMBER.test(text)).length * 2 > boxes.length;
}

const isClosingChecklist = (item: Item): boolean =>
  item.mark !== null &&
  !NUMBER.test(item.text) &&
  item.headings.some(({ text, depth }) => depth > 1 && CLOSING.test(text));

/** The number of the top-level task that an unindented item is part of. */
function parentNumberOf(item: Item): string | undefined {
  const [first, second] = numberOf(item)?.split('.') ?? [];
  if (first) return second && first;
  return item.headings.map(({ text }) => /^Task (\d+)\b/i.exec(text)?.[1]).find(Boolean);
}

/** Kiro often leaves 2.1 unindented below 2, and some files write 2 as a heading. */
function nestedByNumber(items: Item[]): Item[] {
  const top: Item[] = [];
  let parent: { item: Item; number: string } | undefined;
  for (const item of items) {
    const number = parentNumberOf(item);
    if (number && parent?.number !== number) {
      const heading = item.headings.findLast(({ text }) => HEADING_NUMBER.exec(text)?.[1] === number);
      parent = heading && {
        item: { ...item, mark: null, isOptional: false, text: heading.text, children: [] },
        number,
      };
      if (parent) top.push(parent.item);
    }
    if (number && parent) parent.item.children.push(item);
    else {
      const [own, ownNumber] = [{ ...item, children: [...item.children] }, numberOf(item)];
      top.push(own);
      if (ownNumber) parent = { item: own, number: ownNumber };
    }
  }
  return top;
}

/** The criteria by their numbers, such as 2.1. A bug's document also numbers what is wrong today, which is no criterion. */
function numberedCriteria(name: string, text: string): [string, string][] {
  const asItems = text.replace(/^(?=\d+\.\d+\.?\s)/gm, '- ');
  return readItems(name, asItems).items.flatMap((item): [string, string][] => {
    const headings = item.headings.map((heading) => heading.text);
    if (headings.some((heading) => /current behaviou?r|\(defect\)/i.test(heading))) return [];
    const whole = plain(wholeItem(item));
    const [, number, words] = /^(\d+\.\d+)\.?\s+(.*)/.exec(whole) ?? [];
    if (number && words) return [[number, words]];
    const requirement = headings.map((heading) => HEADING_NUMBER.exec(heading)?.[1]).findLast(Boolean);
    return requirement && /^\d/.test(item.bullet) ? [[`${requirement}.${parseInt(item.bullet, 10)}`, whole]] : [];
  });
}

/** The numbers that a box's own notes cite. */
function citedBy({ text, children }: Item): string[] {
  const notes = [text, ...withDescendants(children.filter(({ mark }) => mark === null)).map((note) => note.text)];
  return notes.flatMap((note) => REFERENCES.exec(note)?.[1]?.match(/\d+(?:\.\d+)?(?:\s?[-–]\s?\d+\.\d+)?/g) ?? []);
}

/** Orders numbers such as 2.1 and 2.10. `missing` stands in for a second part that is left out. */
function rankOf(number: string, missing = 0): number {
  const [requirement = 0, criterion = missing] = number.split('.').map(Number);
  return requirement * CRITERIA_IN_REQUIREMENT + criterion;
}

type Range = [from: number, to: number];

/** A citation is one criterion, a whole requirement, or a range such as 2.1-2.4. */
function rangeOf(citation: string): Range {
  const [from = '', to = from] = citation.split(/\s?[-–]\s?/);
  return [rankOf(from), rankOf(to, CRITERIA_IN_REQUIREMENT - 1)];
}

const isCovered = (rank: number, ranges: Range[]): boolean => ranges.some(([from, to]) => from <= rank && rank <= to);

export async function readKiro(file: MarkdownFile): Promise<TaskList> {
  const warnings: string[] = [];
  const top = nestedByNumber(file.items).filter((item) => outerBoxes([item]).length > 0);
  const apart = top.filter(isClosingChecklist);
  if (apart.some((item) => item.mark === ' '))
    warnings.push(`${file.path}:${apart[0]?.line}: boxes without a number that only check the work are left out.`);
  const open = top
    .filter((item) => !isClosingChecklist(item))
    .map((item) => ({ item, boxes: openBoxes(file.path, [item], 'open', warnings) }))
    .filter(({ boxes }) => boxes.length > 0);
  const steps = open.map(({ item, boxes }) => {
    const below = boxes.filter((box) => box !== item);
    return { title: boxText(item) || `Line ${item.line}`, items: (below.length > 0 ? below : boxes).map(boxText) };
  });
  checkSteps(file.path, steps);
  const documents = await documentsBeside(file, KIRO_DOCUMENTS);
  const cited = [...new Set(open.flatMap(({ boxes }) => boxes.flatMap(citedBy)))];
  const criteria = [...documents].flatMap(([name, text]) => (name === 'design.md' ? [] : numberedCriteria(name, text)));
  checkCount(`${file.path}: the plan`, cited.length, 'citations of requirements', INPUT_LIMITS.listEntries);
  const ranges = cited.map(rangeOf);
  const acceptance = criteria
    .filter(([number]) => isCovered(rankOf(number), ranges))
    .map(([number, text]) => `Requirement ${number}: ${text}`);
  return planAsList(file, { steps, acceptance, documents, warnings });
}

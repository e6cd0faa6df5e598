// Any Markdown list: a task for each top-level box, or for each item if there are no boxes.

import { INPUT_LIMITS } from '@countersign/shared';
import { paragraphs } from '../../core/briefs/markdown.ts';
import { sha256 } from '../../hash.ts';
import { findRuleInKeys } from '../stray-rules.ts';
import { checkOpenTasks } from '../task-limits.ts';
import { boxState, type Dashes, heldBox, openUnderTick } from './boxes.ts';
import { wholeItem } from './criteria.ts';
import { type Item, nestedText, plain } from './items.ts';
import { type ListEntry, refuse, type TaskList } from './list.ts';
import type { MarkdownFile } from './markdown-file.ts';
import { stateOf } from './status.ts';

const MAX_ID = 40;
const CRITERIA = /^(Acceptance( criteria)?|Done when):(.*)|^Acceptance criteria$/i;

interface Listed {
  item: Item;
  /** The headings and the items without a box that it stands under. */
  under: string[];
}

const digest = (...parts: string[]): string => sha256(parts.join('\n'));
const wordsOf = ({ text }: Item): string => plain(text).normalize().toLowerCase().replace(/\.$/, '');

function boxesIn(items: Item[], labels: string[] = []): Listed[] {
  return items.flatMap((item) =>
    item.mark === null
      ? boxesIn(item.children, [...labels, plain(item.text.slice(0, INPUT_LIMITS.titleChars))])
      : [{ item, under: labels }],
  );
}

function listedIn({ items }: MarkdownFile): Listed[] {
  const boxes = boxesIn(items);
  return (boxes.length > 0 ? boxes : items.map((item) => ({ item, under: [] })))
    .filter(({ item }) => item.text || item.end > item.line)
    .map(({ item, under }) => ({ item, under: [...item.headings.map(({ text }) => text), ...under] }));
}

function criteriaOf({ children }: Item): string[] {
  return children.flatMap((child) => {
    const label = CRITERIA.exec(plain(child.text));
    return label ? [label[3]?.trim() ?? '', ...child.children.map(wholeItem)].filter(Boolean) : [];
  });
}

/** In a list without boxes, people strike out the parts of a topic and leave its name standing. */
const isFinishedTopic = (path: string, { mark, children }: Item, dashes: Dashes): boolean =>
  mark === null && children.length > 0 && children.every((child) => boxState(path, child, dashes) === 'done');

function memoized(judge: (text: string) => boolean): (text: string) => boolean {
  const known = new Map<string, boolean>();
  return (text) => known.get(text) ?? known.set(text, judge(text)).get(text) === true;
}

function counted(texts: string[]): (text: string) => number {
  const counts = new Map<string, number>();
  for (const text of texts) counts.set(text, (counts.get(text) ?? 0) + 1);
  return (text) => counts.get(text) ?? 0;
}

/** An item is known by its words, wherever it is moved. Among items with the same words, its place and notes count too. */
function identify(file: MarkdownFile, listed: Listed[]): (one: Listed) => { id: string; key: string } {
  const slugOf = (item: Item): string =>
    [...(wordsOf(item).match(/[\p{L}\p{M}\p{N}]+/gu) ?? ['task']).join('-').slice(0, 2 * MAX_ID)]
      .slice(0, MAX_ID)
      .join('')
      .replace(/-$/, '');
  const withWords = counted(listed.map(({ item }) => wordsOf(item)));
  const withSlug = counted(listed.map(({ item }) => slugOf(item)));
  return ({ item, under }) => {
    const [words, slug] = [wordsOf(item), slugOf(item)];
    const key = withWords(words) === 1 ? digest(words) : digest(words, ...under, nestedText(file, item));
    return { id: withSlug(slug) === 1 ? slug : `${slug}-${key.slice(0, 6)}`, key: key.slice(0, 16) };
  };
}

function refuseLooseRules({ path, lines, items, headings }: MarkdownFile): void {
  const stray = findRuleInKeys(lines.slice(0, Math.min(items[0]?.line ?? 1, headings[0]?.line ?? Infinity)));
  if (stray)
    refuse(
      `${path}:${stray.line}`,
      `"${stray.key}" would be passed over. Put it between two lines of "---", at the very top.`,
    );
}

export function readMarkdownList(file: MarkdownFile, dashes: Dashes): TaskList {
  const { path, rules } = file;
  const listed = listedIn(file);
  if (listed.length === 0) refuse(`${path}:1`, 'there is no list here. Start each task\'s line with "- [ ]" or "-".');
  refuseLooseRules(file);
  const isDoneLabel = memoized((label) => stateOf(label) === 'done');
  const [identityOf, taken, warnings] = [identify(file, listed), new Set<string>(), [...file.warnings]];
  const keys: string[] = [];
  const entries = listed.flatMap(({ item, under }): ListEntry[] => {
    const [{ id, key }, place] = [identityOf({ item, under }), `${path}:${item.line}`];
    keys.push(key);
    const isFiledAsDone = item.mark === null && under.some(isDoneLabel);
    const state = isFiledAsDone ? 'done' : boxState(path, item, dashes);
    // Ticked items may repeat an open one, and nothing depends on them.
    if (state === 'done') warnings.push(...openUnderTick(path, item));
    if (state !== 'open') return [state === 'done' ? { state, id: place, place } : heldBox(path, item, place)];
    if (!item.text) refuse(place, 'this item has notes, but no words of its own. Say what is to be done.');
    if (isFinishedTopic(path, item, dashes))
      return [{ ...heldBox(path, item, place), reason: 'all that is under it is done.' }];
    if (taken.has(key)) return [{ ...heldBox(path, item, place), reason: 'it repeats an item above.' }];
    taken.add(key);
    // Past the limit they are only counted, for the refusal.
    if (taken.size > INPUT_LIMITS.openTasks) return [];
    const task = paragraphs(
      item.text,
      nestedText(file, item),
      under.length > 0 && `In the list, this stands under: ${under.join(' > ')}`,
    );
    const acceptance = [...(rules.acceptance ?? []), ...criteriaOf(item)];
    return [{ ...rules, state, id, key, place, title: plain(item.text), task, acceptance }];
  });
  checkOpenTasks(path, taken.size);
  return { entries, warnings, closedKeys: keys.filter((key) => !taken.has(key)) };
}

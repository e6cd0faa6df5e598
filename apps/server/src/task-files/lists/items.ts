// Reads the lists of a Markdown text line by line. `Outline` follows CommonMark, under which an item that is indented
// too little for its parent's number is not nested, and a list next to an HTML tag is no list. Here either would
// start or lose a task. This also takes linear time, so a list's length is known before anything costly is done.

import { INPUT_LIMITS } from '@countersign/shared';
import { oneLine, stripEscapes } from '@countersign/shared/wording';
import { linesOf, reporterFor, TOO_DEEP, TOO_MANY_ITEMS } from '../markdown-blocks.ts';
import { checkBytes } from '../task-limits.ts';

export interface Heading {
  text: string;
  depth: number;
  line: number;
}

export interface Item {
  line: number;
  /** The last line of `text`. */
  textEnd: number;
  /** The last line of what is nested under it. */
  end: number;
  bullet: string;
  /** What stands in its box: a space if that is empty, `x` for any tick. Null if it has no box. */
  mark: string | null;
  /** A star follows the box. */
  isOptional: boolean;
  /** Its first paragraph, on one line, without the box. */
  text: string;
  /** Those that it stands under, the outermost first. */
  headings: Heading[];
  children: Item[];
}

export interface Items {
  /** The top-level ones. */
  items: Item[];
  headings: Heading[];
  lines: string[];
  /** The line of a code block or comment that is never closed, if it hides boxes. */
  unclosed: number | undefined;
}

const BULLET = /^(?:([-*+•◦▪‣·–—−]|\d{1,9}[.)])(?:\s+|$|(?=\[.?\]))|(?=\[[ xX]\]\s|[☐☑☒]))/u;
const BOX =
  /^(?:\\?\[ {0,2}([xX✓✔✅]\ufe0f?|[^\s\p{L}\p{N}\]\\]?) {0,2}\\?\](?![(:])(\\?\*(?=\s))?|([☐☑☒])\ufe0f?(?=\s))\s*/u;
const TICK = /^[xX✓✔✅☑☒]/u;
const HEADING = /^(#{1,6})(?:\s+|(?<=##)(?=[^#\s]))(.*)/;
const RULE = /^(?:-{3,}|={3,}|\*{3,}|_{3,}|- - -[- ]*|\* \* \*[* ]*)$/;
const FENCE = /^(?:`{3,}(?=[^`]*$)|~{3,}(?=[^~]*$))/;

/** Without emphasis or the marks of a link. Code marks stay, since they are often part of a name. */
export const plain = (text: string): string =>
  text
    .replace(/\[([^[\]]+)\]\([^()\s]*\)/g, '$1')
    .replace(/(`[^`]*`)|(?<![\w/*])\*\*(?![/*\s])|(?<![/*\s])\*\*(?![/*])/g, '$1');

export const withDescendants = (items: Item[]): Item[] =>
  items.flatMap((item) => [item, ...withDescendants(item.children)]);

/** The boxes that stand under no other box. */
export const outerBoxes = (items: Item[]): Item[] =>
  items.flatMap((item) => (item.mark === null ? outerBoxes(item.children) : [item]));

/** What stands below the item's own text, moved to the left margin. */
export function nestedText({ lines }: Items, { textEnd, end }: Item): string {
  const nested = lines.slice(textEnd, end);
  const margin = nested.reduce((least, text) => (text.trim() ? Math.min(least, text.search(/\S/)) : least), Infinity);
  return nested
    .map((text) => text.slice(margin))
    .join('\n')
    .replace(/^\n+/, '');
}

/** Marks the lines of fenced code and of comments, which hold no items. */
function hiddenLines(lines: string[]): { hidden: boolean[]; unclosed: number | undefined } {
  let open: { line: number; ends(text: string): boolean } | null = null;
  const hidden: boolean[] = [];
  for (const [index, written] of lines.entries()) {
    const text = written.trim();
    const fence = FENCE.exec(text.replace(BULLET, ''))?.[0];
    hidden.push(open !== null || fence !== undefined || text.startsWith('<!--'));
    if (open) open = open.ends(text) ? null : open;
    else if (fence) open = { line: index + 1, ends: (next) => next.startsWith(fence) && /^[`~]+$/.test(next) };
    else if (text.startsWith('<!--') && !text.includes('-->'))
      open = { line: index + 1, ends: (next) => next.includes('-->') };
  }
  const hidesBoxes = open && lines.slice(open.line).some((text) => BOX.test(text.trim().replace(BULLET, '')));
  return { hidden, unclosed: hidesBoxes ? open?.line : undefined };
}

function itemOf(text: string, line: number, headings: Heading[]): Item | null {
  const [start, bullet = ''] = BULLET.exec(text) ?? [];
  if (start === undefined || RULE.test(text)) return null;
  const [box, inside, star, symbol] = BOX.exec(text.slice(start.length)) ?? [];
  const mark = box === undefined ? null : TICK.test(inside ?? symbol ?? '') ? 'x' : inside || ' ';
  const rest = text.slice(start.length + (box?.length ?? 0));
  return {
    line,
    textEnd: line,
    end: line,
    bullet,
    mark,
    isOptional: Boolean(star),
    text: oneLine(rest),
    headings,
    children: [],
  };
}

function headingOf(text: string, next: string, line: number, isInList: boolean): Heading | null {
  const [, marks, words = text] = HEADING.exec(text) ?? [];
  const underlined = !isInList && /^(={3,}|-{3,})$/.test(next) && !RULE.test(text) && !BULLET.test(text);
  if (!marks && !underlined) return null;
  // Each item under it repeats it.
  const title = oneLine(plain(words.slice(0, INPUT_LIMITS.titleChars)));
  return { text: title.replace(/ #+$/, ''), depth: marks?.length ?? (next[0] === '=' ? 1 : 2), line };
}

export function readItems(path: string, markdown: string): Items {
  checkBytes(`${path}: the text`, markdown.length, INPUT_LIMITS.taskBytes);
  const reporter = reporterFor(path);
  const source = stripEscapes(markdown)
    .replace(/[\u00a0\u202f\u3000]/g, ' ')
    .replace(/[\u200b\ufeff]/g, '')
    .replace(/^[ \t]+/gm, (margin) => margin.replace(/ {0,3}\t/g, '    '));
  const lines = linesOf(source, reporter);
  const { hidden, unclosed } = hiddenLines(lines);
  const found: Items = { items: [], headings: [], lines, unclosed };
  let [above, count]: [Heading[], number] = [[], 0];
  let open: { item: Item; indent: number }[] = [];
  let continued: Item | undefined;
  for (const [index, written] of lines.entries()) {
    const [text, indent, line] = [written.trim(), written.search(/\S/), index + 1];
    const isText = text !== '' && !hidden[index];
    const isNested = indent > (open[0]?.indent ?? Infinity);
    const heading = isText && !isNested && headingOf(text, lines[line]?.trim() ?? '', line, continued !== undefined);
    const item = isText ? itemOf(text, line, above) : null;
    // A line that wraps belongs to its item however it is indented, unless it reads as a label for what follows.
    const wraps = isText && !item && !RULE.test(text) && (isNested || !/^[<*_|]|:$/.test(text));
    if ((heading || item) && ++count > INPUT_LIMITS.markdownItems) reporter.refuse(line, TOO_MANY_ITEMS);
    if (heading) {
      found.headings.push(heading);
      [above, open] = [[...above.filter(({ depth }) => depth < heading.depth), heading], []];
    } else if (item) {
      // One space is a slip of the hand, and no nesting.
      open = open.filter((outer) => outer.indent + 1 < indent);
      (open.at(-1)?.item.children ?? found.items).push(item);
      if (open.push({ item, indent }) > INPUT_LIMITS.nesting) reporter.refuse(line, TOO_DEEP);
    } else if (continued && wraps) {
      continued.text += ` ${oneLine(text)}`;
      continued.textEnd = line;
    } else if (isText) open = open.filter((outer) => outer.indent < indent);
    continued = item ?? (wraps && !heading ? continued : undefined);
    if (text !== '') for (const outer of open) outer.item.end = line;
  }
  return found;
}

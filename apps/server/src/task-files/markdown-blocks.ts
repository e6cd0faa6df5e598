// Parses Markdown into blocks, in time that is linear in its length. Emphasis and links are read only where asked for.
import { formatCount, INPUT_LIMITS } from '@countersign/shared';
import markdownIt, { type Env, type MarkdownIt, type Token } from 'markdown-it';
import { Refusal } from '../core/model/refusal.ts';

export interface Block {
  type: 'paragraph' | 'heading' | 'list' | 'item' | 'blockquote' | 'code' | 'other';
  /** Its first and last line, counted from 1. */
  line: number;
  end: number;
  /** Of a heading. */
  depth: number;
  /** Of a paragraph or a heading, as it is written. */
  text: string;
  children: Block[];
}

export interface ParsedMarkdown {
  blocks: Block[];
  /** A block's text without emphasis or code marks. Of a very long one, only the start. */
  plain(text: string): string;
}

/** How problems are reported at a line of the file. */
export interface ProblemReporter {
  refuse(line: number, message: string): never;
}

export const reporterFor = (path: string): ProblemReporter => ({
  refuse(line, message) {
    throw new Refusal('invalid', `${path}:${line}: ${message}`);
  },
});

const { nesting, markdownItems, markdownLines, entryChars } = INPUT_LIMITS;

const TYPES: Record<string, Block['type']> = {
  paragraph_open: 'paragraph',
  heading_open: 'heading',
  bullet_list_open: 'list',
  ordered_list_open: 'list',
  list_item_open: 'item',
  blockquote_open: 'blockquote',
  fence: 'code',
};

const LIST_MARK = /^(?:[-*+]|\d{1,9}[.)])(?: {1,4}(?! )|(?=\s|$))/;
const OTHER_BLOCK = /^(#{1,6}\s|```|~~~|[<>]|---|\*\*\*)/;
const MOST_SPACES = 3;

export const TOO_MANY_ITEMS = `a file may have ${formatCount(markdownItems)} items, headings and paragraphs in all. Split it.`;
export const TOO_DEEP = `nested more than ${nesting} levels deep.`;

export function linesOf(markdown: string, reporter: ProblemReporter): string[] {
  const lines = markdown.split('\n', markdownLines + 1);
  if (lines.length > markdownLines)
    reporter.refuse(lines.length, `a file may have ${formatCount(markdownLines)} lines. Shorten it.`);
  return lines;
}

function widthOf(margin: string): number {
  let width = 0;
  for (const sign of margin) width += sign === '\t' ? 4 - (width % 4) : 1;
  return width;
}

/** People indent lists freely without meaning code, which CommonMark takes four spaces for. This leaves at most three. */
function withoutDeepIndents(lines: string[]): string[] {
  /** The column at which the text of each open item starts, as written and as it is moved. */
  const open: { written: number; moved: number }[] = [];
  return lines.map((line, index) => {
    const start = line.search(/[^ \t]/);
    if (start < 0) return '';
    const indent = widthOf(line.slice(0, start));
    const mark = LIST_MARK.exec(line.slice(start))?.[0];
    const wraps = !mark && !OTHER_BLOCK.test(line.slice(start)) && /\S/.test(lines[index - 1] ?? '');
    while (!wraps && (open.at(-1)?.written ?? 0) > indent) open.pop();
    const { written = 0, moved = 0 } = open.at(-1) ?? {};
    if (indent < written) return line.slice(start);
    const column = moved + Math.min(indent - written, MOST_SPACES);
    const width = mark ? mark.length + Number(!mark.endsWith(' ')) : 0;
    if (mark) open.push({ written: indent + width, moved: column + width });
    return ' '.repeat(column) + line.slice(start);
  });
}

/** Refuses a text as soon as it is past a limit, as the parser pushes each token through here. */
export function parserWithLimits(reporter: ProblemReporter): MarkdownIt {
  // A list and its item are a level each.
  const deepest = 2 * nesting;
  const parser = markdownIt('commonmark', { maxNesting: deepest + 2 });
  let count = 0;
  parser.block.State = class extends parser.block.State {
    override push(type: string, tag: string, opens: -1 | 0 | 1): Token {
      const isOwnText = type === 'inline' || this.tokens.at(-1)?.type === 'list_item_open';
      if (this.level > deepest && opens > 0) reporter.refuse(this.line + 1, TOO_DEEP);
      if (opens >= 0 && !isOwnText && !type.endsWith('list_open') && ++count > markdownItems)
        reporter.refuse(this.line + 1, TOO_MANY_ITEMS);
      return super.push(type, tag, opens);
    }
  };
  return parser;
}

function treeOf(tokens: Token[]): Block[] {
  const top: Block[] = [];
  const open: Block[] = [];
  for (const { type, nesting: opens, map, tag, content } of tokens) {
    const parent = open.at(-1);
    if (opens < 0) open.pop();
    else if (type === 'inline' && parent) parent.text = content;
    else if (type !== 'reference_definition') {
      const [start = 0, end = 0] = map ?? [];
      const depth = type === 'heading_open' ? Number(tag.slice(1)) : 0;
      const block: Block = { type: TYPES[type] ?? 'other', line: start + 1, end, depth, text: '', children: [] };
      (parent?.children ?? top).push(block);
      if (opens > 0) open.push(block);
    }
  }
  return top;
}

const textOf = ({ type, content, children }: Token): string =>
  children ? children.map(textOf).join('') : type.endsWith('break') ? '\n' : content;

export function parseMarkdown(lines: string[], reporter: ProblemReporter): ParsedMarkdown {
  const parser = parserWithLimits(reporter).disable('code');
  const env: Env = {};
  const tokens: Token[] = [];
  parser.block.parse(withoutDeepIndents(lines).join('\n'), parser, env, tokens);
  const plain = (text: string): string =>
    /[\\`*_[<&]/.test(text) ? parser.parseInline(text.slice(0, entryChars), env).map(textOf).join('') : text;
  return { blocks: treeOf(tokens), plain };
}

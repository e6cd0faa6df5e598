import { oneLine, stripEscapes } from '@countersign/shared/wording';
import { type Block, linesOf, type ProblemReporter, parseMarkdown } from './markdown-blocks.ts';

export interface Section {
  /** Without emphasis or code marks. */
  heading: string;
  depth: number;
  line: number;
  /** Up to the next heading that is as deep or less, so with its subsections. */
  blocks: Block[];
}

export interface OutlineItem {
  /** As written, on one line, without its box. */
  text: string;
  /** The same without emphasis or code marks. */
  readonly plain: string;
  isBox: boolean;
  line: number;
  children: OutlineItem[];
}

const TYPED_BULLET = /^([ \t]*)[•◦▪‣·–—−](?=[ \t])/gm;
const BOX = /^\[[ xX✓✔]?\](?:\s+|$)/;

export const withDescendants = (items: OutlineItem[]): OutlineItem[] =>
  items.flatMap((item) => [item, ...withDescendants(item.children)]);

/** A Markdown text as headings and lists. What stands in fenced code, quotations and comments is neither. */
export class Outline {
  readonly sections: Section[];
  readonly #blocks: Block[];
  readonly #lines: string[];
  readonly #parsePlain: (text: string) => string;
  readonly #plainTexts = new Map<string, string>();

  constructor(markdown: string, reporter: ProblemReporter) {
    const source = stripEscapes(markdown)
      .replace(/[\u00a0\u202f]/g, ' ')
      .replace(TYPED_BULLET, '$1-');
    this.#lines = linesOf(source, reporter);
    const { blocks: all, plain } = parseMarkdown(this.#lines, reporter);
    this.#blocks = all;
    this.#parsePlain = plain;
    this.sections = all.flatMap(({ type, text, depth, line }, index) => {
      if (type !== 'heading') return [];
      const blocks: Block[] = [];
      for (let next = all[++index]; next; next = all[++index]) {
        if (next.type === 'heading' && next.depth <= depth) break;
        blocks.push(next);
      }
      return [{ heading: oneLine(plain(text)), depth, line, blocks }];
    });
  }

  /** The sections under such a heading; failing that, the lists under such a line of text, as in "**Name:**". */
  named(name: RegExp): Section[] {
    const headed = this.sections.filter(({ heading }) => name.test(heading));
    if (headed.length > 0) return headed;
    return this.#blocks.flatMap(({ type, text, line }, index) => {
      const list = this.#blocks[index + 1];
      if (type !== 'paragraph' || list?.type !== 'list') return [];
      const heading = oneLine(this.#plain(text.slice(text.lastIndexOf('\n') + 1)));
      return name.test(heading) ? [{ heading, depth: 7, line, blocks: [list] }] : [];
    });
  }

  items(blocks: readonly Block[]): OutlineItem[] {
    return blocks.flatMap((block) => (block.type === 'list' ? block.children.map((item) => this.#item(item)) : []));
  }

  /** The lines of the paragraphs and bullets, in order, as plain text. */
  lines(blocks: Block[]): string[] {
    return blocks.flatMap((block) =>
      block.type === 'paragraph'
        ? this.#plain(block.text).split('\n').map(oneLine)
        : withDescendants(this.items([block])).map(({ plain }) => plain),
    );
  }

  /** A block as it is written, on one line. */
  written({ type, text, line, end }: Block): string {
    return oneLine(type === 'paragraph' ? text : this.#lines.slice(line - 1, end).join('\n'));
  }

  /** Every line of the text, with a full stop in place of each that is fenced code. */
  linesOutsideCode(): string[] {
    const lines = [...this.#lines];
    const blank = ({ type, line, end, children }: Block): void => {
      if (type === 'code') lines.fill('.', line - 1, end);
      else children.forEach(blank);
    };
    this.#blocks.forEach(blank);
    return lines;
  }

  #plain(text: string): string {
    if (!this.#plainTexts.has(text)) this.#plainTexts.set(text, this.#parsePlain(text));
    return this.#plainTexts.get(text) ?? text;
  }

  #item({ line, children }: Block): OutlineItem {
    const [first] = children;
    const written = first?.type === 'paragraph' ? oneLine(first.text) : '';
    const plainText = (): string => oneLine(this.#plain(written)).replace(BOX, '');
    return {
      text: written.replace(BOX, ''),
      get plain() {
        return plainText();
      },
      isBox: BOX.test(written),
      line,
      children: this.items(children),
    };
  }
}

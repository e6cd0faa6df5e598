import { oneLine, stripEscapes } from '@countersign/shared/wording';
import type { ListItem, Nodes, RootContent } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { toString as plainText } from 'mdast-util-to-string';

export interface Section {
  /** Without emphasis or code marks. */
  heading: string;
  depth: number;
  line: number;
  /** Up to the next heading that is as deep or less, so with its subsections. */
  blocks: RootContent[];
}

export interface OutlineItem {
  /** As written, on one line, without its box. */
  text: string;
  /** The same without emphasis or code marks. */
  plain: string;
  isBox: boolean;
  line: number;
  children: OutlineItem[];
}

const TYPED_BULLET = /(?<=^[ \t]*)[•◦▪‣·–—−](?=[ \t])/gm;
const BOX = /^\[[ xX✓✔]?\](?:\s+|$)/;

const lineOf = (node: Nodes): number => node.position?.start.line ?? 1;

export const withDescendants = (items: OutlineItem[]): OutlineItem[] =>
  items.flatMap((item) => [item, ...withDescendants(item.children)]);

/** A Markdown text as headings and lists. What stands in fenced code, quotations and comments is neither. */
export class Outline {
  readonly sections: Section[];
  readonly #blocks: RootContent[];
  readonly #source: string;

  constructor(markdown: string) {
    this.#source = stripEscapes(markdown)
      .replace(/[\u00a0\u202f]/g, ' ')
      .replace(TYPED_BULLET, '-');
    // Indented code blocks are switched off, because people indent lists freely without meaning code.
    this.#blocks = fromMarkdown(this.#source, { extensions: [{ disable: { null: ['codeIndented'] } }] }).children;
    this.sections = this.#blocks.flatMap((block, index) => {
      if (block.type !== 'heading') return [];
      const blocks: RootContent[] = [];
      for (let next = this.#blocks[++index]; next; next = this.#blocks[++index]) {
        if (next.type === 'heading' && next.depth <= block.depth) break;
        blocks.push(next);
      }
      return [{ heading: oneLine(plainText(block)), depth: block.depth, line: lineOf(block), blocks }];
    });
  }

  /** The sections under such a heading; failing that, the lists under such a line of text, as in "**Name:**". */
  named(name: RegExp): Section[] {
    const headed = this.sections.filter(({ heading }) => name.test(heading));
    if (headed.length > 0) return headed;
    return this.#blocks.flatMap((block, index) => {
      const list = this.#blocks[index + 1];
      if (block.type !== 'paragraph' || list?.type !== 'list') return [];
      const heading = oneLine(plainText(block).split('\n').at(-1) ?? '');
      return name.test(heading) ? [{ heading, depth: 7, line: lineOf(block), blocks: [list] }] : [];
    });
  }

  items(blocks: readonly Nodes[]): OutlineItem[] {
    return blocks.flatMap((block) => (block.type === 'list' ? block.children.map((item) => this.#item(item)) : []));
  }

  /** The lines of the paragraphs and bullets, in order, as plain text. */
  lines(blocks: RootContent[]): string[] {
    return blocks.flatMap((block) =>
      block.type === 'paragraph'
        ? plainText(block).split('\n').map(oneLine)
        : withDescendants(this.items([block])).map(({ plain }) => plain),
    );
  }

  /** A block as it is written, on one line. */
  written({ position }: Nodes): string {
    return oneLine(this.#source.slice(position?.start.offset, position?.end.offset ?? 0));
  }

  /** Every line of the text, with a full stop in place of each that is fenced code. */
  linesOutsideCode(): string[] {
    const lines = this.#source.split('\n');
    const blank = (node: Nodes): void => {
      if (node.type === 'code') lines.fill('.', lineOf(node) - 1, node.position?.end.line);
      else if ('children' in node) node.children.forEach(blank);
    };
    this.#blocks.forEach(blank);
    return lines;
  }

  #item(node: ListItem): OutlineItem {
    const [first] = node.children;
    const paragraph = first?.type === 'paragraph' ? first : undefined;
    const written = paragraph ? this.written(paragraph) : '';
    return {
      text: written.replace(BOX, ''),
      plain: oneLine(plainText(paragraph)).replace(BOX, ''),
      isBox: BOX.test(written),
      line: lineOf(node),
      children: this.items(node.children),
    };
  }
}

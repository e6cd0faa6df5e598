// Finds the parts of links, images and HTML that a page does not show.
import { formatCount, INPUT_LIMITS } from '@countersign/shared';
import type { Env, MarkdownIt, Token } from 'markdown-it';
import type { ProblemReporter } from '../task-files/markdown-blocks.ts';

export interface Range {
  from: number;
  to: number;
}

/** Comments, and the other markup that a browser takes for one. */
const COMMENT = '<!--.*?(?:-->|$)|<[!?][^>]*>?';
/** As in a browser, what is never closed runs to the end. So a match never fails, and no text is searched twice. */
const TAG = String.raw`(<\/?[a-z][^\s/>]*)((?:=\s*"[^"]*"?|=\s*'[^']*'?|[^>=]+|=)*)`;
const MARKUP = new RegExp(`${COMMENT}|${TAG}`, 'gis');
const ADDRESS_ATTRIBUTE = /\s(?:href|src)=(?:"[^"\s]*"|'[^'\s]*')/gi;
const SPACE = /[ \t\n]*/y;

/** Comments, and all attributes but addresses. `offset` is added to each place. */
export function hiddenInHtml(html: string, offset = 0): Range[] {
  return [...html.matchAll(MARKUP)].flatMap(({ 0: markup, 1: name = '', 2: attributes = '', index }) => {
    const start = offset + index + name.length;
    const ranges: Range[] = [];
    let from = start;
    for (const address of attributes.matchAll(ADDRESS_ATTRIBUTE)) {
      ranges.push({ from, to: start + address.index });
      from = start + address.index + address[0].length;
    }
    return [...ranges, { from, to: offset + index + markup.length }];
  });
}

function afterSpace(text: string, start: number): number {
  SPACE.lastIndex = start;
  return start + (SPACE.exec(text)?.[0].length ?? 0);
}

/** Reads the text of paragraphs and headings. Tokens do not say where they stand, so that is noted as they are made. */
export class InlineMarkup {
  /** Of the definitions that links and images have referred to. */
  readonly usedLabels = new Set<unknown>();
  /** Where HTML and an image start, and where the label of a link ends. */
  private readonly places = new WeakMap<Token, number>();
  private line = 1;

  constructor(
    private readonly parser: MarkdownIt,
    private readonly env: Env,
    reporter: ProblemReporter,
  ) {
    const { places } = this;
    parser.inline.State = class extends parser.inline.State {
      override push(type: string, tag: string, opens: -1 | 0 | 1): Token {
        const token = super.push(type, tag, opens);
        places.set(token, type === 'link_open' ? this.posMax : this.pos);
        return token;
      }
    };
    // Past its own limit the parser takes links for text, and their titles would stay.
    const { openBrackets } = INPUT_LIMITS;
    const tooMany = `a paragraph may have ${formatCount(openBrackets)} open brackets. Put logs in a code block.`;
    parser.set({ maxNesting: openBrackets + 2 });
    parser.inline.ruler.before(
      'text',
      'limit',
      ({ level }) => level > openBrackets && reporter.refuse(this.line, tooMany),
    );
  }

  /** As places in the block's `content`. */
  hiddenIn({ content, map }: Token): Range[] {
    if (!/[[<]/.test(content)) return [];
    this.line = (map?.[0] ?? 0) + 1;
    const tokens: Token[] = [];
    this.parser.inline.parse(content, this.parser, this.env, tokens);
    return tokens.flatMap((token) => this.hiddenBy(token, content));
  }

  private hiddenBy(token: Token, text: string): Range[] {
    const { type, content, meta } = token;
    const place = this.places.get(token) ?? 0;
    if (meta?.label) this.usedLabels.add(meta.label);
    if (type === 'html_inline') return hiddenInHtml(content, place);
    if (type === 'link_open') return this.titleOf(token, text, place);
    // In `![label]`, the alternative text is all that names the image.
    if (type !== 'image' || meta?.label === this.parser.utils.normalizeReference(content)) return [];
    const alternative = { from: place + '!['.length, to: place + '!['.length + content.length };
    return [alternative, ...this.titleOf(token, text, alternative.to)];
  }

  private titleOf(link: Token, text: string, labelEnd: number): Range[] {
    if (link.meta?.label || !link.attrGet('title')) return [];
    const { helpers } = this.parser;
    const from = helpers.parseLinkDestination(text, afterSpace(text, labelEnd + ']('.length), text.length).pos;
    return [{ from, to: helpers.parseLinkTitle(text, afterSpace(text, from), text.length).pos }];
  }
}

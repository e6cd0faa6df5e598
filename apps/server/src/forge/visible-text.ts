// Whoever hands an issue over has read the forge's page, not its source. What the page hides reaches no agent.
import { stripEscapes } from '@countersign/shared/wording';
import type { Env, MarkdownIt, Token } from 'markdown-it';
import { type ProblemReporter, parserWithLimits } from '../task-files/markdown-blocks.ts';
import { hiddenInHtml, InlineMarkup, type Range } from './hidden-markup.ts';

/** Emoji and some scripts need one or two such characters in a row. More can spell a text, as tag characters do. */
const INVISIBLE = /\p{Default_Ignorable_Code_Point}{3,}|[\u{E0000}-\u{E0FFF}]/gu;
const FOOTNOTE_LABEL = /\[\^[^[\]\n]+\]/g;
const FOOTNOTE_START = /^[ \t]*(\[\^[^[\]\n]+\]):/gm;

export const visibleText = (text: string): string => stripEscapes(text).replace(INVISIBLE, '');

/** The parser knows no footnotes. GitHub shows only those that are referred to. */
function unusedFootnotes(text: string, mentions: Map<string, number>): Range[] {
  const starts = [...text.matchAll(FOOTNOTE_START)];
  return starts.flatMap(({ 1: label = '', index }, place) =>
    mentions.get(label) === 1 ? [{ from: index, to: starts[place + 1]?.index ?? text.length }] : [],
  );
}

/** A Markdown text, and the parts of it that are hidden. The parser gives only the lines of a block. */
class Source {
  private readonly lines: string[];
  private readonly lineStarts: number[] = [];
  private readonly hidden: Range[] = [];

  constructor(private readonly markdown: string) {
    this.lines = markdown.split('\n');
    let start = 0;
    for (const { length } of this.lines) {
      this.lineStarts.push(start);
      start += length + 1;
    }
  }

  /** A block's lines from the first `opener` on, without the marks of the quotations around it. */
  textOf({ map }: Token, opener: string): string {
    const [first = '', ...rest] = this.lines.slice(...(map ?? []));
    return [first.slice(first.indexOf(opener)), ...rest.map((line) => line.replace(/^[\s>]+/, ''))].join('\n');
  }

  /** `ranges` are places in `text`, which has the block's lines without their margins. */
  hide({ map }: Token, text: string, ranges: Range[]): void {
    if (ranges.length === 0) return;
    const places = text.split('\n').flatMap((part, index) => {
      const line = (map?.[0] ?? 0) + index;
      // The parser may have turned a tab of the margin into spaces.
      const words = part.trimStart();
      const start = this.lineStarts[line] ?? this.markdown.length;
      const margin = (this.lines[line]?.lastIndexOf(words) ?? 0) - (part.length - words.length);
      return Array.from({ length: part.length + 1 }, (_, column) => start + Math.max(0, margin + column));
    });
    for (const { from, to } of ranges) this.hidden.push({ from: places[from] ?? 0, to: places[to] ?? 0 });
  }

  visible(): string {
    let [text, at] = ['', 0];
    for (const { from, to } of this.hidden.sort((a, b) => a.from - b.from)) {
      text += this.markdown.slice(at, from);
      at = Math.max(at, to);
    }
    return text + this.markdown.slice(at);
  }
}

/** Of a definition that is used, the page shows the address alone. */
function titleOfDefinition({ helpers }: MarkdownIt, text: string): Range {
  const start = /^\[(?:\\.|[^\]\\])*\]:\s*/s.exec(text)?.[0].length ?? 0;
  return { from: helpers.parseLinkDestination(text, start, text.length).pos, to: text.length };
}

function footnoteMentions(markdown: string): Map<string, number> {
  const mentions = new Map<string, number>();
  for (const [label] of markdown.matchAll(FOOTNOTE_LABEL)) mentions.set(label, (mentions.get(label) ?? 0) + 1);
  return mentions;
}

function parserOfIssues(reporter: ProblemReporter): MarkdownIt {
  const parser = parserWithLimits(reporter);
  // A link that the parser would not follow still hides its title.
  parser.validateLink = () => true;
  // A footnote whose first line is one word would be taken for a link's definition, and end there.
  const readParagraph = parser.block.ruler.getRules('').at(-1);
  parser.block.ruler.before('reference', 'footnote', (state, line, end, silent) => {
    const start = state.getLines(line, line + 1, state.blkIndent, false);
    return /^\s*\[\^[^[\]\s]+\]:/.test(start) && readParagraph?.(state, line, end, silent) === true;
  });
  return parser;
}

export function visibleMarkdown(written: string, reporter: ProblemReporter): string {
  const markdown = written.replace(/\r\n?/g, '\n');
  const [source, mentions] = [new Source(markdown), footnoteMentions(markdown)];
  const parser = parserOfIssues(reporter);
  const env: Env = {};
  const blocks: Token[] = [];
  parser.block.parse(markdown, parser, env, blocks);

  const inline = new InlineMarkup(parser, env, reporter);
  for (const block of blocks) {
    const { type, content, markup, info } = block;
    if (type === 'inline')
      source.hide(block, content, [...inline.hiddenIn(block), ...unusedFootnotes(content, mentions)]);
    else if (type === 'html_block') source.hide(block, content, hiddenInHtml(content.replace(/\n$/, '')));
    else if (type === 'fence') {
      const language = /^\s*\S*/.exec(info)?.[0] ?? '';
      source.hide(block, markup + info, [{ from: markup.length + language.length, to: markup.length + info.length }]);
    }
  }
  for (const block of blocks.filter(({ type }) => type === 'reference_definition')) {
    const text = source.textOf(block, '[');
    // Only the first definition of a label counts.
    const isUsed = inline.usedLabels.delete(block.meta?.label);
    source.hide(block, text, [isUsed ? titleOfDefinition(parser, text) : { from: 0, to: text.length }]);
  }
  // Last, as an invisible character can decide whether a line opens code, in which everything shows.
  return visibleText(source.visible());
}

// Untrusted text inside Markdown that a forge renders. Backslashes are not enough there: mentions, references and
// addresses are linked after rendering, everywhere but in code. So each word that could mean something becomes code.

import { oneLine, stripEscapes } from '@countersign/shared/wording';
import { fenced } from '../briefs/markdown.ts';

const WORD = /(?:`[^`]+`|\S)+/g;
const WRITTEN_AS_CODE = /^([("']{0,3})`([^`]+)`([)"'.,;:!?]{0,4})$/;
const CLOSING_PUNCTUATION = /[.,;:!?]{0,3}$/;
/** Markup, mentions, entities, emoji names, addresses, ticket numbers and commit hashes. */
const MEANINGFUL = /[\\`*_~<>[\]|#@$:]|&.|\.\p{L}|www\.|[-!]\d|[0-9a-f]{7}/iu;
/** What would open a list or underline a heading at the start of a line. */
const BLOCK_MARKER = /^(\d+(?=[.)](?: |$))|(?=[-+=]))/;

/** One line of code, whose delimiters are longer than any backticks in it. */
export function code(text: string): string {
  const line = oneLine(text);
  if (line === '') return '';
  let longest = 0;
  for (const [run] of line.matchAll(/`+/g)) longest = Math.max(longest, run.length);
  const [ticks, gap] = ['`'.repeat(longest + 1), longest > 0 ? ' ' : ''];
  return `${ticks}${gap}${line}${gap}${ticks}`;
}

function escapeWord(word: string): string {
  const [, before, inside, after] = WRITTEN_AS_CODE.exec(word) ?? [];
  if (inside?.trim()) return `${before}${code(inside)}${after}`;
  const stem = word.replace(CLOSING_PUNCTUATION, '');
  return MEANINGFUL.test(stem) ? `${code(stem)}${word.slice(stem.length)}` : word;
}

/** One line of prose. */
export const prose = (text: string): string => oneLine(text).replace(WORD, escapeWord).replace(BLOCK_MARKER, '$1\\');

/** Text that keeps its lines. */
export const verbatim = (text: string): string => fenced(stripEscapes(text));

/** Renderers disagree on an escaped bar after a backslash, so a bar in a cell becomes a broken one. */
export function table(headings: string[], rows: string[][]): string[] {
  if (rows.length === 0) return [];
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll('|', '¦')).join(' | ')} |`;
  return [headings, headings.map(() => '---'), ...rows].map(line);
}

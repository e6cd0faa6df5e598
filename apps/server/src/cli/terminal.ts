import { styleText } from 'node:util';
import { clip, oneLine, stripEscapes } from '@countersign/shared/wording';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';
export type Text = string | { text: string; style: Style };

export const styled = (style: Style | undefined, text: string): Text => (style ? { text, style } : text);

export const headingRow = (headings: string[]): Text[] => headings.map((heading) => styled('dim', heading));

const plain = (part: Text): string => (typeof part === 'string' ? part : part.text);
const reworded = (part: Text, text: string): Text => (typeof part === 'string' ? text : { ...part, text });

const CLEAR_LINE = '\r\u001b[2K';
/** Control characters that `JSON.stringify` does not escape, and that a terminal would act on. */
const UNSAFE_IN_JSON = /[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

export const escapeCharacter = (character: string): string =>
  `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** One of the process's outputs. Every text is stripped of escapes here, so a command cannot forget to. */
export class Terminal {
  readonly #stream: NodeJS.WriteStream;
  readonly #coloured: boolean;
  readonly interactive: boolean;
  #showsStatus = false;

  constructor(stream: NodeJS.WriteStream, env: NodeJS.ProcessEnv) {
    this.#stream = stream;
    this.interactive = stream.isTTY === true && env.TERM !== 'dumb';
    this.#coloured = this.interactive && !env.NO_COLOR;
  }

  line(...parts: Text[]): void {
    this.clearStatus();
    this.#stream.write(`${parts.map((part) => this.#paint(part)).join('')}\n`);
  }

  /** Aligned columns. Each cell is held to one line. */
  table(rows: Text[][], indent = ''): void {
    const texts = rows.map((row) => row.map((cell) => oneLine(plain(cell))));
    const widths: number[] = [];
    for (const row of texts)
      for (const [column, text] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, text.length);
    for (const [index, row] of rows.entries()) {
      const shown = texts[index] ?? [];
      const last = shown.findLastIndex((text) => text !== '');
      const padded = (column: number): string =>
        (shown[column] ?? '').padEnd(column < last ? (widths[column] ?? 0) + 2 : 0);
      this.line(indent, ...row.map((cell, column) => reworded(cell, padded(column))));
    }
  }

  json(value: unknown, indent = 2): void {
    this.#stream.write(`${JSON.stringify(value, null, indent).replace(UNSAFE_IN_JSON, escapeCharacter)}\n`);
  }

  /** For output that is a file's exact contents, and has been asked for as such. */
  verbatim(text: string): void {
    this.#stream.write(text);
  }

  /** A last line that the next one replaces. Only a person at a terminal sees it. */
  status(text: string): void {
    if (!this.interactive) return;
    const fitting = clip(oneLine(text), (this.#stream.columns || 80) - 1);
    this.#stream.write(`${CLEAR_LINE}${this.#paint(styled('dim', fitting))}`);
    this.#showsStatus = true;
  }

  clearStatus(): void {
    if (this.#showsStatus) this.#stream.write(CLEAR_LINE);
    this.#showsStatus = false;
  }

  #paint(part: Text): string {
    const text = stripEscapes(plain(part));
    return typeof part === 'string' || !this.#coloured ? text : styleText(part.style, text, { validateStream: false });
  }
}

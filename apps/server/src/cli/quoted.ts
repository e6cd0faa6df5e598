import { styled, type Terminal } from './terminal.ts';

/** Prints text from an agent or a check with a margin, so that it cannot be mistaken for Countersign's own output. */
export function printQuoted(terminal: Terminal, text: string): void {
  for (const line of text.trimEnd().split(/\r\n?|\n/)) terminal.line(styled('dim', '  │ '), line);
}

// Old output keeps an agent's argument after it has left the settings. The home remembers enough of each such value to
// find it in a text, and not the value itself.
import { z } from 'zod';
import { readState, saveState } from '../workspace/files/state-file.ts';
import { type Concealer, HIDDEN, linesToHide } from './concealer.ts';
import { hashOf } from './secrets.ts';

/** Only where a text has these first characters is it hashed. */
const START_LENGTH = 3;

const Fingerprint = z.object({ start: z.string().min(1), length: z.int(), hash: z.string() });
type Fingerprint = z.infer<typeof Fingerprint>;

const fingerprintsOf = (values: string[]): Fingerprint[] =>
  [...new Set(linesToHide(values).flatMap((line) => [line, JSON.stringify(line).slice(1, -1)]))].map((value) => ({
    start: value.slice(0, START_LENGTH),
    length: value.length,
    hash: hashOf(value),
  }));

function hide(text: string, { start, length, hash }: Fingerprint): string {
  let rest = text;
  for (let at = rest.indexOf(start); at >= 0; at = rest.indexOf(start, at + 1))
    if (hashOf(rest.slice(at, at + length)) === hash) rest = rest.slice(0, at) + HIDDEN + rest.slice(at + length);
  return rest;
}

export class FormerValues {
  private readonly known: Fingerprint[];

  constructor(private readonly file: string) {
    this.known = z.array(Fingerprint).parse(readState(file) ?? []);
  }

  /** Remembers the values that the settings have now. Gives what hides all the others. */
  besides(values: string[]): Concealer {
    const present = fingerprintsOf(values);
    const isIn = (list: Fingerprint[], { hash }: Fingerprint): boolean => list.some((each) => each.hash === hash);
    const added = present.filter((each) => !isIn(this.known, each));
    this.known.push(...added);
    try {
      if (added.length > 0) saveState(this.file, this.known);
    } catch (error) {
      // The server must start on a full disk, and has them in memory.
      process.emitWarning(`${this.file} was not saved: ${(error as Error).message}`);
    }
    const former = this.known.filter((each) => !isIn(present, each)).sort((a, b) => b.length - a.length);
    return (text) => former.reduce(hide, text);
  }
}

// Shortens a command's output to its failures and its end. Many test runners report a failure where it happens, and
// hundreds of passing tests after it.
import { reportsFailure, reportsPass } from '@countersign/shared/wording';

/** Passing tests print these too, so they get only the room that is left. */
const SUSPECT = /(error|exception)\b|\b(fail(s|ed|ure|ing)?|fatal|traceback|assert\w*|expected|segmentation fault)\b/i;

const EXCERPT_CHARS = 16_000;
const LINE_CHARS = 1000;
const LINES_BEFORE = 5;
/** The share of an excerpt that is kept for the end of the output, which usually sums it up. */
const END_SHARE = 0.25;
/** Room for the note that stands for lines that are left out. */
const GAP_CHARS = 40;

interface Line {
  number: number;
  text: string;
}

const clipped = ({ number, text }: Line): Line => ({
  number,
  text: text.length > LINE_CHARS ? `${text.slice(0, LINE_CHARS / 2)} … ${text.slice(-LINE_CHARS / 2)}` : text,
});

/** The first passages that begin at a line of one kind, each with the lines that lead up to it. */
class Passages {
  readonly lines: Line[] = [];
  private linesToCome = 0;

  constructor(
    private readonly beginsPassage: (text: string) => boolean,
    private readonly linesAfter: number,
    private room: number,
  ) {}

  add(line: Line, isPass: boolean, earlier: Line[]): void {
    if (this.room <= 0) return;
    if (isPass) this.linesToCome = 0;
    else if (this.beginsPassage(line.text)) {
      const last = this.lines.at(-1)?.number ?? -1;
      for (const each of earlier.slice(-LINES_BEFORE)) if (each.number > last) this.keep(clipped(each));
      this.linesToCome = this.linesAfter + 1;
    }
    if (this.linesToCome-- > 0) this.keep(line);
  }

  private keep(line: Line): void {
    this.lines.push(line);
    this.room -= line.text.length + 1;
  }
}

/** Takes output line by line, in bounded memory. */
export class FailureExcerpt {
  private readonly passages: Passages[];
  private latest: Line[] = [];
  private latestChars = 0;
  private count = 0;

  constructor(private readonly maxChars = EXCERPT_CHARS) {
    this.passages = [
      new Passages(reportsFailure, 40, maxChars),
      new Passages((text) => SUSPECT.test(text), 10, maxChars / 4),
    ];
  }

  add(text: string): void {
    const line = { number: this.count++, text };
    const short = clipped(line);
    const isPass = reportsPass(short.text);
    for (const passages of this.passages) passages.add(short, isPass, this.latest);
    this.latest.push(line);
    this.latestChars += text.length + 1;
    if (this.latestChars > 4 * this.maxChars) this.forgetOldLines();
  }

  /** The whole output if it fits. */
  get text(): string {
    const isWhole = this.latest.length === this.count && this.latestChars <= this.maxChars + 1;
    const lines = isWhole ? this.latest : this.choose();
    const texts = lines.flatMap(({ number, text }, place) => {
      const missing = number - (lines[place - 1]?.number ?? -1) - 1;
      return missing > 0 ? [`[${missing} ${missing === 1 ? 'line' : 'lines'} left out]`, text] : text;
    });
    return texts.join('\n').trimEnd();
  }

  private forgetOldLines(): void {
    const kept: Line[] = [];
    this.latestChars = 0;
    for (const line of this.latest.toReversed()) {
      if (this.latestChars > 2 * this.maxChars) break;
      const short = clipped(line);
      kept.push(short);
      this.latestChars += short.text.length + 1;
    }
    this.latest = kept.reverse();
  }

  private choose(): Line[] {
    const chosen = new Map<number, Line>();
    let used = 0;
    const take = (lines: Line[], limit: number): void => {
      for (const line of lines.filter(({ number }) => !chosen.has(number))) {
        const isApart = !chosen.has(line.number - 1) && !chosen.has(line.number + 1);
        const cost = line.text.length + 1 + (isApart ? GAP_CHARS : 0);
        if (used + cost > limit) return;
        used += cost;
        chosen.set(line.number, line);
      }
    };
    const fromEnd = this.latest.map(clipped).reverse();
    take(fromEnd, this.maxChars * END_SHARE);
    for (const { lines } of this.passages) take(lines, this.maxChars);
    take(fromEnd, this.maxChars);
    return [...chosen.values()].sort((a, b) => a.number - b.number);
  }
}

/** At most `maxChars` of the output: its first failures, and its end. */
export function failureExcerpt(output: string, maxChars = EXCERPT_CHARS): string {
  const excerpt = new FailureExcerpt(maxChars);
  for (const line of output.split('\n')) excerpt.add(line);
  return excerpt.text;
}

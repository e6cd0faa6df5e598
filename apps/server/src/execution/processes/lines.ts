const NEWLINE = 0x0a;
const CUT_LINE_BYTES = 2000;

/** `cutBytes` is how much of an overlong line is missing from `text`. */
export type LineListener = (text: string, cutBytes: number) => void;

/** Splits bytes at newlines before decoding them, as a read may end inside a character. */
export class LineSplitter {
  private parts: Buffer[] = [];
  private length = 0;

  constructor(
    private readonly maxBytes: number,
    private readonly listener: LineListener,
  ) {}

  push(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      this.hold(chunk.subarray(start, end));
      this.release();
      start = end + 1;
    }
    if (start < chunk.length) this.hold(chunk.subarray(start));
  }

  end(): void {
    if (this.length > 0) this.release();
  }

  private hold(part: Buffer): void {
    const wasWhole = this.length <= this.maxBytes;
    this.length += part.length;
    if (!wasWhole) return;
    this.parts.push(part);
    if (this.length > this.maxBytes) this.parts = [Buffer.concat(this.parts, Math.min(CUT_LINE_BYTES, this.maxBytes))];
  }

  private release(): void {
    const line = this.parts.length === 1 && this.parts[0] ? this.parts[0] : Buffer.concat(this.parts);
    const cutBytes = this.length - line.length;
    this.parts = [];
    this.length = 0;
    this.listener(line.toString().replace(/\r$/, ''), cutBytes);
  }
}

/** Keeps the last `maxChars` characters of some output. */
export class Tail {
  private kept = '';
  private cut = false;

  constructor(private readonly maxChars: number) {}

  add(line: string): void {
    this.kept += `${line}\n`;
    if (this.kept.length > 2 * this.maxChars) this.trim();
  }

  get text(): string {
    this.trim();
    return `${this.cut ? '[earlier output was cut]\n' : ''}${this.kept.trimEnd()}`;
  }

  private trim(): void {
    if (this.kept.length <= this.maxChars) return;
    this.kept = this.kept.slice(-this.maxChars);
    this.cut = true;
  }
}

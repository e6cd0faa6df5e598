import { appendFileSync, closeSync, existsSync, openSync, readSync, statSync, truncateSync } from 'node:fs';
import type { TranscriptEntry } from '@countersign/shared';
import type { StepKey } from '../../../core/model/jobs.ts';
import type { Home } from '../../../home.ts';
import { OFFSET_BYTES, stepFile } from '../../step-files.ts';

/** The server's copy of a remote step's transcript. Unlike a runner's, it is continued after a restart. */
export class TranscriptCopy {
  count = 0;
  private bytes = 0;
  private readonly text: string;
  private readonly index: string;

  constructor(home: Home, key: StepKey) {
    this.text = stepFile(home, key, 'transcript.jsonl');
    this.index = stepFile(home, key, 'transcript.index');
    this.resume();
  }

  append(entries: TranscriptEntry[]): void {
    const lines = entries.map((entry) => `${JSON.stringify(entry)}\n`);
    const ends = Buffer.alloc(lines.length * OFFSET_BYTES);
    let end = this.bytes;
    for (const [n, line] of lines.entries()) {
      end += Buffer.byteLength(line);
      ends.writeUInt32LE(end, n * OFFSET_BYTES);
    }
    try {
      // The index comes second, so that a reader never finds an entry half written.
      appendFileSync(this.text, lines.join(''), { mode: 0o600 });
      appendFileSync(this.index, ends, { mode: 0o600 });
    } catch (error) {
      this.resume();
      throw error;
    }
    this.count += lines.length;
    this.bytes = end;
  }

  /** Goes on after the last entry that was written whole. */
  private resume(): void {
    this.count = Math.floor((statSync(this.index, { throwIfNoEntry: false })?.size ?? 0) / OFFSET_BYTES);
    const last = Buffer.alloc(OFFSET_BYTES);
    if (this.count > 0) {
      const file = openSync(this.index, 'r');
      readSync(file, last, 0, OFFSET_BYTES, (this.count - 1) * OFFSET_BYTES);
      closeSync(file);
    }
    this.bytes = last.readUInt32LE();
    if (existsSync(this.index)) truncateSync(this.index, this.count * OFFSET_BYTES);
    if (existsSync(this.text)) truncateSync(this.text, this.bytes);
  }
}

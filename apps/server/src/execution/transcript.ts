import { appendFileSync, closeSync, openSync } from 'node:fs';
import type { TranscriptEntry } from '@countersign/shared';
import { formatCount } from '@countersign/shared';
import type { StepKey } from '../core/model/jobs.ts';
import type { Home } from '../home.ts';
import { clock } from './clock.ts';
import type { Scrubber } from './secrets.ts';
import { OFFSET_BYTES, stepFile } from './step-files.ts';

export const ENTRY_CHARS = 64_000;
export const MAX_BYTES = 32 << 20;
/** Extra room for notices once the transcript is full, as they say how the step ended. */
const NOTICE_BYTES = 64 << 10;
/**
 * The most entries that are passed on live in one second. Of more, only the latest are; a client sees the gap in the
 * index, and can read the rest from disk.
 */
const LIVE_ENTRIES = 1000;
const LIVE_WINDOW_MS = 1000;

/** Writes a step's transcript. Entries that arrive together are written together, then passed to `written`. */
export class TranscriptWriter {
  private files: { text: number; index: number } | null = null;
  private pending: { entry: TranscriptEntry; line: string; end: number }[] = [];
  private count = 0;
  private bytes = 0;
  private dropped = 0;
  private closed = false;
  private window = { since: Number.NEGATIVE_INFINITY, room: 0 };

  constructor(
    private readonly home: Home,
    private readonly key: StepKey,
    private readonly scrub: Scrubber,
    private readonly written: (index: number, entries: TranscriptEntry[]) => void,
  ) {}

  add(kind: TranscriptEntry['kind'], text: string, contextPercent?: number | null): void {
    if (this.bytes < MAX_BYTES + (kind === 'notice' ? NOTICE_BYTES : 0)) {
      this.append(kind, text, contextPercent ?? undefined);
    } else if (this.dropped++ === 0) {
      this.append('notice', `The transcript is full at ${MAX_BYTES >> 20} MiB. What follows is not kept.`);
    }
  }

  close(): void {
    if (this.dropped > 0)
      this.append('notice', `${formatCount(this.dropped)} entries were left out of this transcript.`);
    this.flush();
    this.closed = true;
    for (const file of Object.values(this.files ?? {})) closeSync(file);
  }

  private append(kind: TranscriptEntry['kind'], raw: string, contextPercent?: number): void {
    if (this.closed) return;
    const whole = this.scrub(raw);
    const over = whole.length - ENTRY_CHARS;
    const text = over > 0 ? `${whole.slice(0, ENTRY_CHARS)}… [${formatCount(over)} more characters were cut]` : whole;
    const entry = { kind, text, at: new Date().toISOString(), contextPercent };
    const line = `${JSON.stringify(entry)}\n`;
    this.bytes += Buffer.byteLength(line);
    if (this.pending.push({ entry, line, end: this.bytes }) === 1) setImmediate(() => this.flush());
  }

  private flush(): void {
    const batch = this.pending;
    this.pending = [];
    if (batch.length === 0 || this.closed) return;
    const ends = Buffer.alloc(batch.length * OFFSET_BYTES);
    for (const [n, { end }] of batch.entries()) ends.writeUInt32LE(end, n * OFFSET_BYTES);
    try {
      this.files ??= {
        text: openSync(stepFile(this.home, this.key, 'transcript.jsonl'), 'w', 0o600),
        index: openSync(stepFile(this.home, this.key, 'transcript.index'), 'w', 0o600),
      };
      // The index comes second, so that a reader never finds an entry half written.
      appendFileSync(this.files.text, batch.map(({ line }) => line).join(''));
      appendFileSync(this.files.index, ends);
    } catch (error) {
      // A full disk ends the transcript, but the step goes on.
      this.closed = true;
      process.emitWarning(`The transcript of ${this.key.stepId} ends early: ${(error as Error).message}`);
      return;
    }
    const live = batch.slice(-this.takeLiveAllowance(batch.length)).map(({ entry }) => entry);
    this.written(this.count + batch.length - live.length, live);
    this.count += batch.length;
  }

  /**
   * How many of `wanted` entries may be passed on live. At least one, so that a client always learns the transcript's
   * length.
   */
  private takeLiveAllowance(wanted: number): number {
    if (clock.now() - this.window.since >= LIVE_WINDOW_MS) this.window = { since: clock.now(), room: LIVE_ENTRIES };
    const taken = Math.min(wanted, this.window.room);
    this.window.room -= taken;
    return Math.max(taken, 1);
  }
}

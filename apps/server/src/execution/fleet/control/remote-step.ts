import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { TranscriptEntry } from '@countersign/shared';
import { z } from 'zod';
import type { Job, StepKey } from '../../../core/model/jobs.ts';
import type { Home } from '../../../home.ts';
import type { StepObserver, StepProgress, Surroundings } from '../../executor.ts';
import { readJson, writeAtomically } from '../../step-files.ts';
import { Ticket } from '../protocol.ts';
import { OrderBook } from './orders.ts';
import { Sync } from './stays.ts';
import { TranscriptCopy } from './transcript-copy.ts';

const Posting = z.object({ ticket: Ticket, worker: z.string(), instance: z.string(), tenure: z.string() });
/** Whom a step was given to. */
export type Posting = z.infer<typeof Posting>;

const Receipt = Posting.extend({
  repo: z.string(),
  branch: z.string(),
  base: z.string(),
  copy: z.array(z.string()),
  commits: z.array(z.string()),
  tip: z.string().nullable(),
  /** The head that the run knew, for a step that commits. */
  from: z.string().nullable(),
  isCall: z.boolean(),
  sync: Sync.nullable(),
  /** How many entries of the transcript came before the worker's first. */
  preamble: z.int(),
});
/** What it takes to see a step through once a worker has collected it. The job, with its secrets, is never stored. */
export type Receipt = z.infer<typeof Receipt>;

const receiptFile = (home: Home, { runId, stepId }: StepKey): string => join(home.step(runId, stepId), 'receipt.json');

export const readReceipt = (home: Home, key: StepKey): Receipt | null =>
  Receipt.safeParse(readJson(receiptFile(home, key))).data ?? null;

/** The control plane's side of a step that a worker is to do, or is doing. */
export class RemoteStep {
  readonly orders = new OrderBook();
  readonly transcript: TranscriptCopy;
  readonly folder: string;
  readonly since = performance.now();
  /** Null while it waits for a worker. Aborting `withdrawal` stops the watch on that worker. */
  posted: (Posting & { withdrawal: AbortController }) | null = null;
  receipt: Receipt | null = null;
  progress: StepProgress | null = null;
  /** For how long its worker has been offline. */
  offlineMs = 0;
  /** Set once its result has been let in, after which it can no longer be lost. */
  landing: Promise<{ tip: string | null }> | null = null;
  private lastNotice = '';

  constructor(
    private readonly home: Home,
    private readonly observer: StepObserver,
    readonly key: StepKey,
    /** Null for a step that was picked up after a restart. */
    readonly launch: { job: Job; surroundings: Surroundings } | null,
  ) {
    this.folder = home.step(key.runId, key.stepId);
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    this.transcript = new TranscriptCopy(home, key);
  }

  get uploadedBundle(): string {
    return join(this.folder, 'incoming.bundle');
  }

  collect(receipt: Omit<Receipt, 'preamble'>): void {
    const whole = Receipt.parse({ ...receipt, preamble: this.transcript.count });
    writeAtomically(receiptFile(this.home, this.key), whole);
    this.receipt = whole;
  }

  /** Only before the worker's first entry and after its last. A notice is not repeated. */
  say(text: string): void {
    if (text === this.lastNotice) return;
    this.lastNotice = text;
    this.record([{ kind: 'notice', text, at: new Date().toISOString() }]);
  }

  record(entries: TranscriptEntry[]): void {
    if (entries.length === 0) return;
    const index = this.transcript.count;
    try {
      this.transcript.append(entries);
    } catch (error) {
      // A full disk holds up the transcript, and not the step that it describes.
      process.emitWarning(`The transcript of ${this.key.stepId} is behind: ${(error as Error).message}`);
      return;
    }
    this.observer.activity(this.key, index, entries);
  }
}

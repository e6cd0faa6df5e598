import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { TranscriptEntry } from '@countersign/shared';
import type { Job, StepKey } from '../../../core/model/jobs.ts';
import type { Home } from '../../../home.ts';
import type { CollectedStep } from '../../../store/fleet-store.ts';
import type { StepObserver, StepProgress, Surroundings } from '../../executor.ts';
import type { Ticket } from '../protocol.ts';
import { StepOrders } from './orders.ts';
import { TranscriptCopy } from './transcript-copy.ts';

/** The worker that a step was given to. */
export interface StepAssignment extends Pick<CollectedStep, 'worker' | 'instance' | 'locationId'> {
  ticket: Ticket;
}

export function assignmentOf({ runId, stepId, ticketId, worker, instance, locationId }: CollectedStep): StepAssignment {
  return { ticket: { runId, stepId, id: ticketId }, worker, instance, locationId };
}

/** The server's record of a step that waits for a worker or runs on one. */
export class RemoteStep {
  readonly orders = new StepOrders();
  readonly transcript: TranscriptCopy;
  readonly folder: string;
  readonly queuedAt = performance.now();
  /** Null while it waits for a worker. Aborting `watching` stops the wait for the activity in Temporal. */
  assigned: (StepAssignment & { watching: AbortController }) | null = null;
  /** Null until the worker has collected the job. Only from then on does the step outlast a restart. */
  collected: CollectedStep | null = null;
  progress: StepProgress | null = null;
  /** For how long its worker has been offline. */
  offlineMs = 0;
  /** Set once the worker has handed in its result. From then on the step cannot be given up. */
  acceptance: Promise<{ tip: string | null }> | null = null;
  private lastNotice = '';

  constructor(
    home: Home,
    private readonly observer: StepObserver,
    readonly key: StepKey,
    /** Null for a step that was resumed after a restart. */
    readonly launch: { job: Job; surroundings: Surroundings } | null,
  ) {
    this.folder = home.step(key.runId, key.stepId);
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    this.transcript = new TranscriptCopy(home, key);
  }

  get uploadedBundle(): string {
    return join(this.folder, 'incoming.bundle');
  }

  /**
   * Adds a notice to the transcript, unless it repeats the last. Call it only before the worker's first entry or after
   * its last, since the worker's entries are counted by position.
   */
  addNotice(text: string): void {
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

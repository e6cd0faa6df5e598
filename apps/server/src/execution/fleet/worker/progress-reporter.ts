import { setTimeout as sleep } from 'node:timers/promises';
import type { Home } from '../../../home.ts';
import type { StepProgress } from '../../executor.ts';
import { readTranscript } from '../../step-files.ts';
import type { Ticket } from '../protocol.ts';
import type { StepListener } from './local-runner.ts';
import type { ServerClient } from './server-client.ts';

const ENTRIES_PER_REPORT = 2000;
/** Limits each step to ten reports a second, however much it prints. */
const PAUSE_MS = 100;

/**
 * Sends a live step's transcript and progress to the server. One report is under way at a time, so a slow network makes
 * larger reports instead of a queue. The transcript is read from disk, so an outage needs no other buffer.
 */
export class ProgressReporter {
  private sent = 0;
  private progress: StepProgress | null = null;
  private statusFile: string | null = null;
  private hasUnsent = false;
  private readonly ending = new AbortController();
  private sending: Promise<void> | null = null;

  readonly listener: StepListener = {
    activity: () => this.sendSoon(),
    progress: (_, progress) => {
      this.progress = progress;
      this.sendSoon();
    },
    statusFile: (_, text) => {
      this.statusFile = text;
      this.sendSoon();
    },
  };

  constructor(
    private readonly home: Home,
    private readonly server: ServerClient,
    private readonly ticket: Ticket,
    private readonly signal: AbortSignal,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** Resolves once everything has been sent. */
  async flush(): Promise<void> {
    this.ending.abort();
    this.sendSoon();
    while (this.sending) await this.sending;
  }

  private sendSoon(): void {
    this.hasUnsent = true;
    this.sending ??= this.send()
      .catch(this.onError)
      .finally(() => {
        this.sending = null;
        if (this.hasUnsent) this.sendSoon();
      });
  }

  private async send(): Promise<void> {
    const { ticket, progress, statusFile, sent: offset } = this;
    Object.assign(this, { hasUnsent: false, progress: null, statusFile: null });
    const { entries, total } = await readTranscript(this.home, ticket, offset, ENTRIES_PER_REPORT);
    if (entries.length === 0 && !progress && statusFile === null) return;
    const { stored } = await this.server.request(
      'report',
      { ticket, offset, entries, progress, statusFile },
      this.signal,
    );
    // A server that stored nothing has a full disk. It is tried again only when the step has more to report.
    this.hasUnsent ||= stored !== offset && stored < total;
    this.sent = stored;
    // The step's end cuts the pause short, which is no failure.
    await sleep(PAUSE_MS, null, { signal: this.ending.signal }).catch(() => {});
  }
}

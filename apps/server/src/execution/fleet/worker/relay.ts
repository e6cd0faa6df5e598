import { setTimeout as sleep } from 'node:timers/promises';
import type { Home } from '../../../home.ts';
import type { StepProgress } from '../../executor.ts';
import { readTranscript } from '../../step-files.ts';
import type { Ticket } from '../protocol.ts';
import type { Line } from './line.ts';
import type { Listener } from './runner.ts';

const ENTRIES_PER_REPORT = 2000;
/** However fast a step talks, it costs the control plane ten requests a second. */
const PAUSE_MS = 100;

/**
 * Passes on what a live step says, one report at a time, so that a slow line makes larger reports and not a queue.
 * The transcript is read from the disk, which is the only buffer that an outage needs.
 */
export class Relay {
  private sent = 0;
  private progress: StepProgress | null = null;
  private statusFile: string | null = null;
  private hasNews = false;
  private readonly ending = new AbortController();
  private sending: Promise<void> | null = null;

  readonly listener: Listener = {
    activity: () => this.wake(),
    progress: (_, progress) => {
      this.progress = progress;
      this.wake();
    },
    statusFile: (_, text) => {
      this.statusFile = text;
      this.wake();
    },
  };

  constructor(
    private readonly home: Home,
    private readonly line: Line,
    private readonly ticket: Ticket,
    private readonly signal: AbortSignal,
    private readonly failed: (error: unknown) => void,
  ) {}

  /** Settles once the control plane has all there is. */
  async flush(): Promise<void> {
    this.ending.abort();
    this.wake();
    while (this.sending) await this.sending;
  }

  private wake(): void {
    this.hasNews = true;
    this.sending ??= this.send()
      .catch(this.failed)
      .finally(() => {
        this.sending = null;
        if (this.hasNews) this.wake();
      });
  }

  private async send(): Promise<void> {
    const { ticket, progress, statusFile, sent: offset } = this;
    Object.assign(this, { hasNews: false, progress: null, statusFile: null });
    const { entries, total } = await readTranscript(this.home, ticket, offset, ENTRIES_PER_REPORT);
    if (entries.length === 0 && !progress && statusFile === null) return;
    const { stored } = await this.line.ask('report', { ticket, offset, entries, progress, statusFile }, this.signal);
    // A control plane that stores nothing has a full disk, and is asked again only when there is more to say.
    this.hasNews ||= stored !== offset && stored < total;
    this.sent = stored;
    // The step's end cuts the pause short, which is no failure.
    await sleep(PAUSE_MS, null, { signal: this.ending.signal }).catch(() => {});
  }
}

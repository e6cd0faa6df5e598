import { durationToMs } from '@countersign/shared';
import type { Logger } from 'pino';
import type { Machine } from '../machine.ts';

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Work that is done every `github.poll`, never two rounds at once. */
export abstract class ForgePoll {
  protected stopped = false;
  private timer: NodeJS.Timeout | undefined;
  private readonly troubles = new Map<string, string>();

  constructor(
    private readonly machine: Machine,
    private readonly log: Logger,
  ) {}

  start(): void {
    if (this.stopped) return;
    const wait = Math.min(durationToMs(this.machine.settings.github.poll), LONGEST_TIMER_MS);
    const round = (): Promise<void> => this.attempt('A poll failed', () => this.poll()).then(() => this.start());
    this.timer = setTimeout(round, wait).unref();
  }

  stop(): void {
    this.stopped = true;
    clearTimeout(this.timer);
  }

  protected abstract poll(): Promise<void>;

  /** A failure changes nothing and is left to the next round. It is logged once, however long it lasts. */
  protected async attempt(trouble: string, work: () => Promise<unknown>): Promise<void> {
    if (this.stopped) return;
    try {
      await work();
      this.troubles.delete(trouble);
    } catch (error) {
      const cause = error instanceof Error ? error.message : String(error);
      if (!this.stopped && this.troubles.get(trouble) !== cause) this.log.warn({ cause }, trouble);
      this.troubles.set(trouble, cause);
    }
  }
}

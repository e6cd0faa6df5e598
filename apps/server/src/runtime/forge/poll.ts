import { durationToMs } from '@countersign/shared';
import type { Runtime } from '../runtime.ts';
import { Poll } from '../watches/watch.ts';

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Asks the forge for news every `github.poll`. */
export abstract class ForgePoll extends Poll {
  private readonly troubles = new Map<string, string>();

  constructor(protected readonly runtime: Runtime) {
    super(runtime.log, 'A poll failed');
  }

  protected pauseMs(): number {
    return Math.min(durationToMs(this.runtime.machine.settings.github.poll), LONGEST_TIMER_MS);
  }

  /** A failure changes nothing and is left to the next round. It is logged once, however long it lasts. */
  protected async attempt(trouble: string, work: () => Promise<unknown>): Promise<void> {
    if (this.isStopped) return;
    try {
      await work();
      this.troubles.delete(trouble);
    } catch (error) {
      const cause = error instanceof Error ? error.message : String(error);
      if (!this.isStopped && this.troubles.get(trouble) !== cause) this.log.warn({ cause }, trouble);
      this.troubles.set(trouble, cause);
    }
  }
}

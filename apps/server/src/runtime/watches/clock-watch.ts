import { formatSpan } from '@countersign/shared/wording';
import type { Runtime } from '../runtime.ts';
import { type ServerClock, SMALLEST_CHANGE_MS } from '../server-clock.ts';

const LOOK_EVERY_MS = 1000;

/** When the machine's clock is set, has every delay that is under way moved with it. */
export class ClockWatch {
  private timer: NodeJS.Timeout | undefined;
  private isWriting = false;

  /** To be made before anything is decided. */
  constructor(
    private readonly clock: ServerClock,
    private readonly runtime: Runtime,
  ) {
    // An event from the future shows that the clock was set back by at least that much while no server ran.
    const change = clock.now() - Date.parse(runtime.store.log.latestTime() ?? '');
    if (change <= -SMALLEST_CHANGE_MS) clock.assumeChange(change);
  }

  start(): void {
    this.timer = setInterval(() => this.look(), LOOK_EVERY_MS).unref();
    this.look();
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private look(): void {
    const byMs = this.clock.unfollowedChange();
    if (byMs === 0 || this.isWriting) return;
    const { store, dispatcher, log } = this.runtime;
    this.isWriting = true;
    log.warn(`The clock was set ${byMs < 0 ? 'back' : 'forward'} by ${formatSpan(Math.abs(byMs))}`);
    const follow = (): void => {
      dispatcher.recordClockChange(byMs);
      this.clock.follow(byMs);
      this.isWriting = false;
      dispatcher.reconsider();
    };
    store.writes.inBackground(follow, 'Delays could not be moved, so the server keeps to the time as it was');
  }
}

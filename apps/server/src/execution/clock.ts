const TICK_MS = 1000;
const SLEEP_GAP_MS = 5000;

/**
 * Monotonic time that stands still while the machine sleeps. Node's own clock runs on through sleep on macOS and in
 * a paused virtual machine, so a long gap between two readings is taken for sleep, and left out.
 */
export class AwakeClock {
  private last: number;
  private awake = 0;

  constructor(private readonly read: () => number = () => performance.now()) {
    this.last = read();
    setInterval(() => this.now(), TICK_MS).unref();
  }

  now(): number {
    const reading = this.read();
    const gap = reading - this.last;
    this.last = reading;
    if (gap < SLEEP_GAP_MS) this.awake += gap;
    return this.awake;
  }

  /** Calls `action` after `ms` of waking time. Returns a function that cancels it. */
  after(ms: number, action: () => void): () => void {
    const due = this.now() + ms;
    const check = (): void => {
      const left = due - this.now();
      if (left <= 0) action();
      else timer = setTimeout(check, Math.min(left, TICK_MS));
    };
    let timer = setTimeout(check, Math.min(ms, TICK_MS));
    return () => clearTimeout(timer);
  }
}

export const clock = new AwakeClock();

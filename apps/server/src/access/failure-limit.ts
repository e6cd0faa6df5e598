export const FAILURES_PER_MINUTE = 20;

const MINUTE_MS = 60_000;
const MAX_ADDRESSES = 10_000;

/** Counts failed sign-ins by address. All counts start over each minute, which also bounds the memory. */
export class FailureLimit {
  readonly #failures = new Map<string, number>();
  #since = 0;

  /** Records one more, and gives the seconds to wait if the address is now over the limit. */
  fail(address: string, now: number = performance.now()): number | undefined {
    if (now - this.#since >= MINUTE_MS) {
      this.#failures.clear();
      this.#since = now;
    }
    const known = this.#failures.get(address);
    const isFull = known === undefined && this.#failures.size >= MAX_ADDRESSES;
    const count = (known ?? 0) + 1;
    if (!isFull) this.#failures.set(address, count);
    return isFull || count > FAILURES_PER_MINUTE ? Math.ceil((this.#since + MINUTE_MS - now) / 1000) : undefined;
  }
}

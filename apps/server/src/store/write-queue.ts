import { EventEmitter } from 'node:events';
import type { Logger } from 'pino';
import { refusalToWrite, type Unwritable, whyUnwritable } from './unwritable.ts';

export interface WriteTimes {
  retryMs: number;
  /** How long writes must have failed before that is reported. */
  reportAfterMs: number;
  /** How long a request waits for a lock. */
  patienceMs: number;
}

const USUAL_TIMES: WriteTimes = { retryMs: 250, reportAfterMs: 2000, patienceMs: 10_000 };

interface Write {
  attempt(): void;
  reject(error: unknown): void;
  /** For a request, when it stops waiting. */
  deadline: number | null;
}

/**
 * Waits for the database without holding up the server's one thread. A write runs at once, in the caller's tick, unless
 * the database refuses it or an earlier one. It is then repeated, in order, until it is taken. So each write must be
 * synchronous, and safe to run again after it has thrown. Emits `changed` when `trouble` has.
 */
export class WriteQueue extends EventEmitter<{ changed: [] }> {
  /** Why writes have been waiting for more than a moment. */
  trouble: Unwritable | null = null;
  private waiting: Write[] = [];
  private failingSince: number | null = null;
  private retry: NodeJS.Timeout | undefined;
  private isRunning = false;
  private isClosing = false;
  private gaveUpOn: Unwritable | null = null;

  constructor(
    private readonly log: Logger,
    private readonly times: WriteTimes = USUAL_TIMES,
  ) {
    super();
  }

  /** Waits for as long as it takes. */
  write<Result>(work: () => Result): Promise<Result> {
    return this.add(work, null);
  }

  /** For a write that a client waits for. If it is refused, it has not happened and never will. */
  request<Result>(work: () => Result): Promise<Result> {
    return this.add(work, performance.now() + this.times.patienceMs);
  }

  /** For a write that nothing waits for. `failure` is logged if it throws for a cause of its own. */
  inBackground(work: () => void, failure: string, fields: object = {}): void {
    this.write(work).catch((error) => this.gaveUpOn || this.log.error({ err: error, ...fields }, failure));
  }

  /** Settles once every write so far is stored. */
  stored(): Promise<void> {
    return this.write(() => {});
  }

  /** From now on nothing waits. Once one write has failed all are refused, so that none overtakes it. */
  stopWaiting(): void {
    this.isClosing = true;
    this.run();
  }

  private add<Result>(work: () => Result, deadline: number | null): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.gaveUpOn) throw refusalToWrite(this.gaveUpOn);
      this.waiting.push({ attempt: () => resolve(work()), reject, deadline });
      if (!this.retry && !this.isRunning) this.run();
    });
  }

  private run(): void {
    clearTimeout(this.retry);
    this.retry = undefined;
    this.isRunning = true;
    const cause = this.attemptAll();
    this.isRunning = false;
    if (cause) this.refuseOverdue(cause);
    if (this.waiting.length > 0) this.retry = setTimeout(() => this.run(), this.times.retryMs);
    this.report(this.retry ? cause : null);
  }

  /** Stops at the first write that the database refuses, and says why it did. */
  private attemptAll(): Unwritable | null {
    for (let [next] = this.waiting; next; [next] = this.waiting) {
      try {
        next.attempt();
      } catch (error) {
        const cause = whyUnwritable(error);
        if (cause) return cause;
        next.reject(error);
      }
      this.waiting.shift();
    }
    return null;
  }

  private refuseOverdue(cause: Unwritable): void {
    const now = performance.now();
    const isOverdue = ({ deadline }: Write): boolean =>
      this.isClosing || (deadline !== null && (!cause.isBrief || now >= deadline));
    if (this.isClosing) {
      this.gaveUpOn = cause;
      this.log.warn(`${cause.detail} The next server stores the results that are waiting.`);
    }
    for (const write of this.waiting.filter(isOverdue)) write.reject(refusalToWrite(cause));
    this.waiting = this.waiting.filter((write) => !isOverdue(write));
  }

  private report(cause: Unwritable | null): void {
    const now = performance.now();
    this.failingSince = cause && (this.failingSince ?? now);
    const trouble = this.failingSince !== null && now - this.failingSince >= this.times.reportAfterMs ? cause : null;
    if (trouble?.detail === this.trouble?.detail) return;
    this.trouble = trouble;
    if (trouble) this.log.warn(`${trouble.detail} What could not be stored waits, in order. ${trouble.cure}`);
    else this.log.info('No write waits for the database any more');
    this.emit('changed');
  }
}

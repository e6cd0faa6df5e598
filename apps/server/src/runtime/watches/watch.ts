import type { Logger } from 'pino';

/** Something that the server does by itself, from its start until it closes. `stop` may be called twice. */
export interface Watch {
  start(): void;
  stop(): void;
}

/** A watch that works in rounds with a pause before each, so never two at once. A round that fails is logged. */
export abstract class Poll implements Watch {
  protected isStopped = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    protected readonly log: Logger,
    private readonly failure: string,
  ) {}

  protected abstract pauseMs(isFirst: boolean): number;

  protected abstract round(): Promise<unknown>;

  start(): void {
    this.schedule(true);
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  private schedule(isFirst: boolean): void {
    const next = (): Promise<unknown> =>
      this.round()
        .catch((error) => this.log.error({ err: error }, this.failure))
        .finally(() => this.schedule(false));
    if (!this.isStopped) this.timer = setTimeout(next, this.pauseMs(isFirst)).unref();
  }
}

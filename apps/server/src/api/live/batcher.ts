import { EventEmitter, on } from 'node:events';

/** Shares one stream of batches among its listeners. What comes after a quiet window goes out at once. */
export class Batcher<Item, Batch> {
  readonly #emitter = new EventEmitter().setMaxListeners(0);
  #pending: Item[] = [];
  #window: NodeJS.Timeout | undefined;

  /** `pack` runs once for each batch, however many listen. */
  constructor(
    private readonly windowMs: number,
    private readonly pack: (items: Item[]) => Batch,
  ) {}

  push(item: Item): void {
    if (this.#emitter.listenerCount('batch') === 0) return;
    this.#pending.push(item);
    if (!this.#window) this.#flush();
  }

  /** Collects from this moment on, also before the first batch is asked for, until `signal` aborts. */
  listen(signal: AbortSignal | undefined): AsyncIterable<[Batch]> {
    return on(this.#emitter, 'batch', { signal }) as AsyncIterable<[Batch]>;
  }

  close(): void {
    clearTimeout(this.#window);
  }

  #flush(): void {
    this.#window = undefined;
    if (this.#pending.length === 0) return;
    const items = this.#pending;
    this.#pending = [];
    this.#window = setTimeout(() => this.#flush(), this.windowMs);
    try {
      this.#emitter.emit('batch', this.pack(items));
    } catch (error) {
      // It ends the subscriptions, whose errors are logged. It must never reach the run that was being watched.
      if (this.#emitter.listenerCount('error') > 0) this.#emitter.emit('error', error);
    }
  }
}

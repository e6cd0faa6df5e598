import { setTimeout as sleep } from 'node:timers/promises';
import { TRPCError } from '@trpc/server';
import type { WebSocket } from 'ws';
import { LIMITS } from '../limits.ts';

const DRAINED_BYTES = 256 << 10;
const DRAIN_POLL_MS = 2;

/** One client's websocket. tRPC sends without regard to the reader, so the limits on it are kept here. */
export class Connection {
  #subscriptions = 0;

  constructor(private readonly socket: WebSocket) {}

  /** Dropping loses nothing: the client comes back with its cursor. */
  dropIfBehind(): void {
    if (this.socket.bufferedAmount > LIMITS.unreadBytes) this.socket.terminate();
  }

  /** Paces a replay by its reader. `ws` has no drain event; a reader that has stopped is ended by the keep-alive. */
  async drained(): Promise<void> {
    do await sleep(DRAIN_POLL_MS);
    while (this.socket.readyState === this.socket.OPEN && this.socket.bufferedAmount > DRAINED_BYTES);
  }

  /** Passes on a subscription's batches, within the limits. */
  async *carry<Batch>(batches: AsyncIterable<Batch>): AsyncGenerator<Batch> {
    if (this.#subscriptions >= LIMITS.subscriptionsPerSocket) {
      const message = `One socket carries at most ${LIMITS.subscriptionsPerSocket} subscriptions.`;
      throw new TRPCError({ code: 'TOO_MANY_REQUESTS', message });
    }
    this.#subscriptions += 1;
    try {
      for await (const batch of batches) {
        this.dropIfBehind();
        yield batch;
      }
    } finally {
      this.#subscriptions -= 1;
    }
  }
}

import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { TRPCError } from '@trpc/server';
import type { WebSocket } from 'ws';
import { TRAFFIC_LIMITS } from '../limits.ts';
import { Calls, type PacedCall, sizeOf } from '../pacing/calls.ts';
import { type ClientLoad, POLL_MS } from '../pacing/client-load.ts';

const DRAINED_BYTES = 256 << 10;
/** What tRPC holds for a call that waits, beside its input. */
const BYTES_PER_CALL = 8 << 10;

/** One client's websocket. tRPC sends without regard to the reader, so the limits on it are kept here. */
export class Connection extends Calls {
  #subscriptions = 0;
  #unansweredBytes = 0;
  /** Of replies that tRPC has been given, and has yet to write to the socket. */
  #unsentBytes = 0;
  /** When a reply first had to wait for the reader, unless that has caught up since. */
  #behindSince: number | null = null;
  #lastReply: Promise<void> = Promise.resolve();

  constructor(
    client: ClientLoad,
    private readonly socket: WebSocket,
  ) {
    super(client);
    socket.once('close', () => this.closed());
  }

  unreadBytes(): number {
    return this.socket.bufferedAmount + this.#unsentBytes;
  }

  drop(): void {
    this.closed();
    this.socket.terminate();
  }

  override async run<Result>(call: PacedCall<Result>): Promise<Result> {
    const bytes = BYTES_PER_CALL + sizeOf(call.input);
    this.#unansweredBytes += bytes;
    if (this.#unansweredBytes > TRAFFIC_LIMITS.unansweredBytes) this.socket.pause();
    try {
      return await super.run(call);
    } finally {
      this.#unansweredBytes -= bytes;
      if (this.#unansweredBytes <= TRAFFIC_LIMITS.unansweredBytes) this.socket.resume();
    }
  }

  /** Dropping loses nothing: the client comes back with its cursor. */
  dropIfBehind(): void {
    if (this.socket.bufferedAmount > TRAFFIC_LIMITS.unreadBytes) this.drop();
  }

  /** Paces a replay by its reader. `ws` has no drain event; a reader that has stopped is ended by the keep-alive. */
  async drained(): Promise<void> {
    do await sleep(POLL_MS);
    while (this.socket.readyState === this.socket.OPEN && this.socket.bufferedAmount > DRAINED_BYTES);
  }

  /** Passes on a subscription's batches, within the limits. */
  async *carry<Batch>(batches: AsyncIterable<Batch>): AsyncGenerator<Batch> {
    if (this.#subscriptions >= TRAFFIC_LIMITS.subscriptionsPerSocket) {
      const message = `One socket carries at most ${TRAFFIC_LIMITS.subscriptionsPerSocket} subscriptions.`;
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

  /** Replies go out one at a time, so that each sees what the one before has left unread. */
  protected awaitRoom(): Promise<void> {
    const turn = this.#lastReply.then(() => this.#awaitReader());
    this.#lastReply = turn.then(() => nextTurn());
    return turn;
  }

  protected requireRoom(): void {}

  protected noteReply(bytes: number): void {
    this.#unsentBytes += bytes;
    setImmediate(() => {
      this.#unsentBytes -= bytes;
    });
  }

  async #awaitReader(): Promise<void> {
    const isBehind = (): boolean => this.socket.readyState === this.socket.OPEN && this.unreadBytes() > DRAINED_BYTES;
    this.#behindSince ??= performance.now();
    while (isBehind() && performance.now() - this.#behindSince < TRAFFIC_LIMITS.readerPatienceMs) await sleep(POLL_MS);
    if (isBehind()) this.dropIfBehind();
    else this.#behindSince = null;
  }
}

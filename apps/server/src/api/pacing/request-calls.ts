import type { ServerResponse } from 'node:http';
import { Refusal } from '../../core/model/refusal.ts';
import { TRAFFIC_LIMITS } from '../limits.ts';
import { Calls } from './calls.ts';
import type { ClientLoad } from './client-load.ts';

/** The calls of one HTTP request. A batch is answered as a whole, so its replies are all held until the last. */
export class RequestCalls extends Calls {
  #bytes = 0;

  constructor(
    client: ClientLoad,
    private readonly response: ServerResponse,
  ) {
    super(client);
    if (response.closed) this.closed();
    else response.once('close', () => this.closed());
  }

  unreadBytes(): number {
    return this.#bytes;
  }

  drop(): void {
    this.response.destroy();
  }

  protected async awaitRoom(): Promise<void> {}

  protected requireRoom(): void {
    if (this.#bytes <= TRAFFIC_LIMITS.replyBytesPerBatch) return;
    throw new Refusal(
      'too_many',
      `The replies to this batch have reached ${TRAFFIC_LIMITS.replyBytesPerBatch >> 20} MiB. Make this call again by itself.`,
    );
  }

  protected noteReply(bytes: number): void {
    this.#bytes += bytes;
  }
}

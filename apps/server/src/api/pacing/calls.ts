import { Refusal } from '../../core/model/refusal.ts';
import { TRAFFIC_LIMITS } from '../limits.ts';
import { type Channel, type ClientLoad, limiter } from './client-load.ts';

export interface PacedCall<Result> {
  isRead: boolean;
  input: unknown;
  perform(): Promise<Result>;
  /** The part of the result that is sent. */
  replyOf(result: Result): unknown;
}

/** About the length of a value as JSON, without the cost of writing that. */
export function sizeOf(value: unknown): number {
  let size = 0;
  // A list and no recursion, since a client's input may be nested to any depth.
  const rest = [value];
  while (rest.length > 0) {
    const next = rest.pop();
    size += 16 + (typeof next === 'string' ? next.length : 0);
    if (typeof next === 'object' && next !== null) for (const part of Object.values(next)) rest.push(part);
  }
  return size;
}

/**
 * The calls that came by one channel. tRPC would start them all at once, and send their replies whether or not anyone
 * reads them. A call keeps its place until its reply may go out.
 */
export abstract class Calls implements Channel {
  readonly #inTurn = limiter(TRAFFIC_LIMITS.callsAtOnce);

  constructor(private readonly client: ClientLoad) {
    client.channels.add(this);
  }

  abstract unreadBytes(): number;
  abstract drop(): void;
  /** Settles once the channel has room for another reply, if waiting can give it that. */
  protected abstract awaitRoom(): Promise<void>;
  /** Throws a `Refusal` if the channel will take no further reply. */
  protected abstract requireRoom(): void;
  protected abstract noteReply(bytes: number): void;

  /** Only reads count against the client's limit, so that a stop is never held up by its other channels. */
  run<Result>(call: PacedCall<Result>): Promise<Result> {
    return this.#inTurn(() => (call.isRead ? this.client.read(() => this.#read(call)) : this.#change(call)));
  }

  protected closed(): void {
    this.client.channels.delete(this);
  }

  async #read<Result>({ perform, replyOf }: PacedCall<Result>): Promise<Result> {
    if (!this.client.channels.has(this)) throw new Refusal('conflict', 'The client has gone.');
    this.requireRoom();
    const result = await perform();
    await this.awaitRoom();
    while (this.client.isBehind()) await this.client.catchUp();
    this.requireRoom();
    this.noteReply(sizeOf(replyOf(result)));
    return result;
  }

  async #change<Result>({ perform, replyOf }: PacedCall<Result>): Promise<Result> {
    this.requireRoom();
    const result = await perform();
    await this.awaitRoom();
    this.noteReply(sizeOf(replyOf(result)));
    return result;
  }
}

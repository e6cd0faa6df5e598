import { setTimeout as sleep } from 'node:timers/promises';
import fastq from 'fastq';
import { TRAFFIC_LIMITS } from '../limits.ts';

/** Neither `ws` nor a compressed reply has an event for having been read. */
export const POLL_MS = 2;

/** One way by which replies reach a client: a websocket, or the response to one HTTP request. */
export interface Channel {
  unreadBytes(): number;
  drop(): void;
}

/** Runs no more than so many pieces of work at once, in the order in which they came. */
export function limiter(atOnce: number): <Result>(work: () => Promise<Result>) => Promise<Result> {
  const queue = fastq.promise((work: () => Promise<unknown>) => work(), atOnce);
  return <Result>(work: () => Promise<Result>) => queue.push(work) as Promise<Result>;
}

/** What one token has asked for, over all its sockets and requests. */
export class ClientLoad {
  readonly channels = new Set<Channel>();
  readonly read = limiter(TRAFFIC_LIMITS.readsAtOncePerClient);

  isBehind(): boolean {
    let unread = 0;
    for (const channel of this.channels) unread += channel.unreadBytes();
    return unread > TRAFFIC_LIMITS.unreadBytesPerClient;
  }

  /** Gives the client a while to read what it was sent, and then drops those of its channels that have the most left. */
  async catchUp(): Promise<void> {
    const deadline = performance.now() + TRAFFIC_LIMITS.readerPatienceMs;
    while (this.isBehind() && performance.now() < deadline) await sleep(POLL_MS);
    for (const channel of [...this.channels].sort((a, b) => b.unreadBytes() - a.unreadBytes())) {
      if (!this.isBehind()) return;
      this.channels.delete(channel);
      channel.drop();
    }
  }
}

/** By the name of the token. */
export class ClientLoads {
  readonly #loads = new Map<string, ClientLoad>();

  of({ name }: { name: string }): ClientLoad {
    const load = this.#loads.get(name) ?? new ClientLoad();
    this.#loads.set(name, load);
    return load;
  }
}

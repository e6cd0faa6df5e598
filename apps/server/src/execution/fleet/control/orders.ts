import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import type { Orders } from '../protocol.ts';

/** How long a request for orders is held open. It is shorter than the idle timeout of common proxies. */
const POLL_MS = 20_000;
/** A worker that takes longer to confirm still gets a stop or new limits, when it next asks. */
const CONFIRM_MS = 3000;

/**
 * The stop, limits and steers for one live step. Its worker long-polls for them, and confirms each revision that it has
 * followed.
 */
export class StepOrders {
  current: Orders = { revision: randomUUID(), cancel: null, limits: null, steers: [] };
  private readonly events = new EventEmitter().setMaxListeners(0);
  private followed = '';
  private steered: string[] = [];
  private isClosed = false;

  change(change: Partial<Orders>): void {
    this.current = { ...this.current, ...change, revision: randomUUID() };
    this.events.emit('changed');
  }

  /** Resolves once the worker has confirmed the current revision, or after `CONFIRM_MS`. */
  async confirmed(): Promise<void> {
    const deadline = performance.now() + CONFIRM_MS;
    while (!this.isClosed && this.followed !== this.current.revision && performance.now() < deadline) {
      await this.wait('followed', deadline - performance.now());
    }
  }

  /** A message that is not confirmed in time is withdrawn, as the next brief will have it. */
  async steer(message: string): Promise<boolean> {
    const id = randomUUID();
    this.change({ steers: [...this.current.steers, { id, message }] });
    await this.confirmed();
    this.change({ steers: this.current.steers.filter((steer) => steer.id !== id) });
    return this.steered.includes(id);
  }

  /** Records what the worker has followed, and resolves when there are newer orders or after `POLL_MS`. */
  async next(followed: string, steered: string[]): Promise<Orders> {
    Object.assign(this, { followed, steered });
    this.events.emit('followed');
    if (!this.isClosed && followed === this.current.revision) await this.wait('changed', POLL_MS);
    return this.current;
  }

  /** Ends every wait at once. */
  close(): void {
    this.isClosed = true;
    this.events.emit('changed');
    this.events.emit('followed');
  }

  private async wait(event: 'changed' | 'followed', ms: number): Promise<void> {
    const timer = setTimeout(() => this.events.emit(event), ms);
    await once(this.events, event);
    clearTimeout(timer);
  }
}

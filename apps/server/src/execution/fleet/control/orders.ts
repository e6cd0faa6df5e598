import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import type { Diff } from '@countersign/shared';
import { Refusal } from '../../../core/model/refusal.ts';
import type { Orders, RequestOf } from '../protocol.ts';

type DiffAnswer = RequestOf<'diff'>['answer'];

/** How long a request for orders is held open. It is shorter than the idle timeout of common proxies. */
const POLL_MS = 20_000;
/** A worker that takes longer to confirm still gets a stop or new limits, when it next asks. */
const CONFIRM_MS = 3000;
const DIFF_MS = 15_000;

/**
 * The stop, limits and steers for one live step. Its worker long-polls for them, and confirms each revision that it has
 * followed.
 */
export class StepOrders {
  current: Orders = { revision: randomUUID(), cancel: null, limits: null, steers: [], diffs: [] };
  private readonly events = new EventEmitter().setMaxListeners(0);
  private readonly diffAnswers = new Map<string, DiffAnswer>();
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

  /** Asks the worker how the run's worktree differs from a commit. Null if the step ends first. */
  async diff(from: string): Promise<Diff | null> {
    const id = randomUUID();
    const deadline = performance.now() + DIFF_MS;
    this.change({ diffs: [...this.current.diffs, { id, from }] });
    while (!this.isClosed && !this.diffAnswers.has(id) && performance.now() < deadline) {
      await this.wait('followed', deadline - performance.now());
    }
    this.change({ diffs: this.current.diffs.filter((diff) => diff.id !== id) });
    const late = this.isClosed ? null : { error: 'It did not answer in time.' };
    const answer = this.diffAnswers.has(id) ? this.diffAnswers.get(id) : late;
    this.diffAnswers.delete(id);
    if (answer && 'error' in answer)
      throw new Refusal('conflict', `The run's worker could not read its files. ${answer.error}`);
    return answer ?? null;
  }

  answerDiff(id: string, answer: DiffAnswer): void {
    if (this.current.diffs.some((diff) => diff.id === id)) this.diffAnswers.set(id, answer);
    this.events.emit('followed');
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

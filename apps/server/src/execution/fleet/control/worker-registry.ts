import { isDeepStrictEqual } from 'node:util';
import { Refusal } from '../../../core/model/refusal.ts';
import type { FleetStore, KnownWorker } from '../../../store/fleet-store.ts';
import type { WriteQueue } from '../../../store/write-queue.ts';
import type { CheckIn } from '../protocol.ts';

/** `expected`: the server has just started, and the worker has not checked in since. */
export type Presence = 'online' | 'expected' | 'offline';

/** A check-in that changes only `lastSeenAt` is stored at most this often. */
const SAVE_EVERY_MS = 60_000;

/** The workers that have ever checked in, and which of them are there now. */
export class WorkerRegistry {
  private readonly workers: Map<string, KnownWorker>;
  private readonly heardAt = new Map<string, number>();
  private readonly openedAt = performance.now();
  private readonly savedAt = new Map<string, number>();

  constructor(
    private readonly store: FleetStore,
    private readonly writes: WriteQueue,
    private readonly lostAfterMs: number,
  ) {
    this.workers = new Map(store.workers().map((worker) => [worker.name, worker]));
  }

  all(): KnownWorker[] {
    return [...this.workers.values()].sort((a, b) => a.name.localeCompare(b.name));
  }

  named(name: string): KnownWorker {
    const worker = this.workers.get(name);
    if (worker) return worker;
    const names = [...this.workers.keys()].join(', ') || 'none';
    throw new Refusal('not_found', `There is no worker "${name}". The workers are: ${names}.`);
  }

  presence({ name, leaving }: KnownWorker): Presence {
    const heardAt = this.heardAt.get(name);
    if (leaving || performance.now() - (heardAt ?? this.openedAt) > this.lostAfterMs) return 'offline';
    return heardAt === undefined ? 'expected' : 'online';
  }

  checkIn(name: string, { runs: _, ...facts }: CheckIn): void {
    const before = this.workers.get(name);
    if (before && before.homeId !== facts.homeId && this.presence(before) === 'online') {
      throw new Refusal(
        'conflict',
        `The token "${name}" is in use by a worker on ${before.host}. Give each worker a token of its own.`,
      );
    }
    const worker = { ...facts, name, draining: before?.draining ?? false, lastSeenAt: new Date().toISOString() };
    const hasChanged = !isDeepStrictEqual({ ...before, lastSeenAt: worker.lastSeenAt }, worker);
    const isDue = performance.now() - (this.savedAt.get(name) ?? this.openedAt) > SAVE_EVERY_MS;
    this.workers.set(name, worker);
    this.heardAt.set(name, performance.now());
    if (!hasChanged && !isDue) return;
    this.savedAt.set(name, performance.now());
    this.writes.inBackground(
      () => this.workers.has(name) && this.save(this.named(name)),
      'A worker could not be stored',
    );
  }

  /** The worker counts as offline until it next checks in. */
  markOffline(name: string, instance: string): void {
    if (this.workers.get(name)?.instance === instance) this.heardAt.set(name, Number.NEGATIVE_INFINITY);
  }

  drain(name: string, draining: boolean): void {
    this.save({ ...this.named(name), draining });
  }

  forget(name: string): void {
    if (this.presence(this.named(name)) === 'online') {
      throw new Refusal('conflict', `The worker "${name}" is online. Drain it and end it first.`);
    }
    this.store.removeWorker(name);
    this.workers.delete(name);
  }

  private save(worker: KnownWorker): void {
    this.store.saveWorker(worker);
    this.workers.set(worker.name, worker);
  }
}

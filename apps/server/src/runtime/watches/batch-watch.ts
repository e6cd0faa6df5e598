import type { RunRecord } from '../../core/model/run.ts';
import { goesOnByItself, isNews, restOf } from '../../core/policy/batches.ts';
import { whyUnwritable } from '../../store/unwritable.ts';
import { readDigest } from '../requests/digest.ts';
import type { Runtime } from '../runtime.ts';

/** A list arrives a task at a time, and its first run can be at rest before its second is there. */
const SETTLE_MS = 2000;

/** Records that a batch has come to rest, from which its notification follows. It remembers nothing that a restart needs. */
export class BatchWatch {
  /** The batches that have moved since they were last seen at rest. */
  private moved = new Set<string>();
  private unwatch: (() => void) | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly runtime: Runtime) {}

  start(): void {
    const { runtime } = this;
    const active = runtime.runs.all().flatMap(({ request }) => request.batch ?? []);
    this.moved = new Set([...runtime.store.runs.recentBatches(), ...active]);
    this.unwatch = runtime.watch(({ runs }) => {
      for (const { batch } of runs) if (batch !== null) this.moved.add(batch);
      // A run outside a batch may be what the batch was waiting for.
      if (runs.length > 0) this.lookSoon();
    });
    this.lookSoon();
  }

  stop(): void {
    this.unwatch?.();
    clearTimeout(this.timer);
  }

  private lookSoon(): void {
    const look = (): void => this.runtime.store.writes.inBackground(() => this.look(), 'Batches could not be read');
    if (this.moved.size > 0) this.timer ??= setTimeout(look, SETTLE_MS).unref();
  }

  private look(): void {
    this.timer = undefined;
    const { runs } = this.runtime;
    const activeIn = new Map([...this.moved].map((batch): [string, RunRecord[]] => [batch, []]));
    for (const run of runs.all()) activeIn.get(run.request.batch ?? '')?.push(run);
    for (const [batch, active] of activeIn) {
      try {
        // Shared, so that a chain of runs is followed once and not from each of its links.
        const asked = new Set<string>();
        if (!active.some((run) => goesOnByItself(run, (id) => runs.abridged(id), asked))) this.noteRest(batch);
      } catch (error) {
        if (whyUnwritable(error)) throw error;
        this.runtime.log.error({ err: error, batch }, "A batch's rest could not be recorded; trying again");
        this.lookSoon();
      }
    }
  }

  private noteRest(batch: string): void {
    const { store, machine, dispatcher } = this.runtime;
    const [runs, now] = [store.runs.ofBatch(batch), Date.now()];
    if (runs.some(({ createdAt }) => Math.abs(now - Date.parse(createdAt)) < SETTLE_MS)) {
      this.lookSoon();
      return;
    }
    const calls = runs.reduce((sum, { usage }) => sum + usage.calls, 0);
    const event = restOf(readDigest(this.runtime, { batch }, now), batch, { runs: runs.length, calls });
    if (isNews(event, machine.shared.batch.get(batch)?.rest ?? null))
      dispatcher.record({ stream: 'batch', key: batch, event });
    this.moved.delete(batch);
  }
}

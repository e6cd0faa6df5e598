import { LRUCache } from 'lru-cache';
import type { RunRecord } from '../core/model/run.ts';
import { isActive } from '../core/model/status.ts';
import { holdsSlot } from '../core/scheduling/slots.ts';
import type { Store } from '../store/store.ts';

/** The runs that can move, held in memory. Any other is replayed from the log when it is asked for. */
export class ActiveRuns {
  private readonly active = new Map<string, RunRecord>();
  private readonly withSlot = new Map<string, RunRecord>();
  /** So that neither an open page nor a run that comes after these replays them again and again. */
  private readonly resting = new LRUCache<string, RunRecord>({ max: 256 });

  constructor(private readonly store: Store) {}

  get(id: string): RunRecord {
    const known = this.active.get(id) ?? this.resting.get(id);
    if (known) return known;
    const run = this.store.load(id);
    this.put(run);
    return run;
  }

  /** For an id from outside, such as a commit's, which may name no run of this server. */
  find(id: string): RunRecord | null {
    return this.store.has(id) ? this.get(id) : null;
  }

  put(run: RunRecord): void {
    if (holdsSlot(run)) this.withSlot.set(run.id, run);
    else this.withSlot.delete(run.id);
    const [into, from] = isActive(run) ? [this.active, this.resting] : [this.resting, this.active];
    into.set(run.id, run);
    from.delete(run.id);
  }

  all(): RunRecord[] {
    return [...this.active.values()];
  }

  working(): RunRecord[] {
    return [...this.withSlot.values()];
  }
}

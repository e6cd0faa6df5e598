import { LRUCache } from 'lru-cache';
import type { AbridgedRun } from '../core/model/abridged.ts';
import type { RunRecord } from '../core/model/run.ts';
import { RunGroups } from '../core/scheduling/run-groups.ts';
import type { Store } from '../store/store.ts';

/** Limits the cache of recently used runs: their number, and their total length as JSON. */
const RECENT = { max: 256, maxSize: 8 << 20 };

/** The runs that can move, held in memory. Any other, and a long task that waits, is replayed when it is asked for. */
export class ActiveRuns {
  readonly groups = new RunGroups();
  /** Without it, a run at rest would be replayed at each request of an open page, and each decision of a dependant. */
  private readonly recent = new LRUCache<string, RunRecord>({
    ...RECENT,
    sizeCalculation: (run) => Math.min(JSON.stringify(run).length, RECENT.maxSize / 2),
  });

  constructor(private readonly store: Store) {}

  /** The whole run. */
  get(id: string): RunRecord {
    const held = this.groups.find(id);
    const known = held && !held.isAbridged ? held : this.recent.get(id);
    if (known) return known;
    const run = this.store.load(id);
    if (held) this.recent.set(id, run);
    else this.put(run);
    return run;
  }

  /** For looking at many runs, where the texts of their tasks do not matter. */
  abridged(id: string): AbridgedRun {
    return this.groups.find(id) ?? this.get(id);
  }

  /** For an id from outside, such as a commit's, which may name no run of this server. */
  find(id: string): RunRecord | null {
    return this.store.runs.has(id) ? this.get(id) : null;
  }

  put(run: RunRecord): void {
    this.groups.put(run);
    if (this.groups.find(run.id) === run) this.recent.delete(run.id);
    else this.recent.set(run.id, run);
  }

  all(): AbridgedRun[] {
    return this.groups.list('all');
  }

  working(): RunRecord[] {
    return this.groups.list('working');
  }
}

import type { RunState } from '@countersign/shared';
import type { RunRecord } from '../core/model/run.ts';
import { isActive, liveSteps } from '../core/model/status.ts';
import { isAgentStep } from '../core/model/steps.ts';
import type { Store } from '../store/store.ts';

/** Runs at rest that are kept, so that an open page does not replay its run at every request. */
const RESTING_KEPT = 32;

/** The runs that can move, held in memory. Any other is replayed from the log when it is asked for. */
export class ActiveRuns {
  private readonly active = new Map<string, RunRecord>();
  private readonly resting = new Map<string, RunRecord>();
  /** Those of the active runs that hold a slot. */
  private readonly slots = new Map<string, RunRecord>();

  constructor(private readonly store: Store) {}

  get(id: string): RunRecord {
    const known = this.active.get(id) ?? this.resting.get(id);
    if (known) return known;
    const run = this.store.load(id);
    this.put(run);
    return run;
  }

  put(run: RunRecord): void {
    this.resting.delete(run.id);
    // A paused run whose step is still live uses the machine like any other.
    if (run.announced.state === 'running' || liveSteps(run).length > 0) this.slots.set(run.id, run);
    else this.slots.delete(run.id);
    if (isActive(run)) {
      this.active.set(run.id, run);
      return;
    }
    this.active.delete(run.id);
    this.resting.set(run.id, run);
    const [oldest] = this.resting.keys();
    if (oldest !== undefined && this.resting.size > RESTING_KEPT) this.resting.delete(oldest);
  }

  all(): RunRecord[] {
    return [...this.active.values()];
  }

  inState(state: RunState): RunRecord[] {
    return this.all().filter((run) => run.announced.state === state);
  }

  working(): RunRecord[] {
    return [...this.slots.values()];
  }

  holdsSlot(id: string): boolean {
    return this.slots.has(id);
  }

  /** Ids in order of arrival. A merge that is still being stopped keeps its place until it is dead. */
  mergeQueue(repo: string): string[] {
    const isMerging = (run: RunRecord): boolean => liveSteps(run).some(({ order }) => order.kind === 'merge');
    return this.all()
      .filter(
        (run) =>
          run.repo === repo && (isMerging(run) || (run.mergeQueuedAt !== null && run.announced.state === 'queued')),
      )
      .sort(
        (a, b) =>
          Number(isMerging(b)) - Number(isMerging(a)) || (a.mergeQueuedAt ?? '').localeCompare(b.mergeQueuedAt ?? ''),
      )
      .map(({ id }) => id);
  }

  /** Live calls by agent. */
  busyAgents(exceptRun?: string): Record<string, number> {
    const busy: Record<string, number> = Object.create(null);
    for (const run of this.slots.values()) {
      if (run.id === exceptRun) continue;
      for (const { order } of liveSteps(run).filter(isAgentStep)) busy[order.agent] = (busy[order.agent] ?? 0) + 1;
    }
    return busy;
  }
}

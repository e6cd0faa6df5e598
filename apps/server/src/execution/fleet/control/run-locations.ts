import { randomUUID } from 'node:crypto';
import { leavesWorkUncommitted, type StepResult } from '../../../core/model/results.ts';
import type { FleetStore, RunLocation } from '../../../store/fleet-store.ts';
import type { WriteQueue } from '../../../store/write-queue.ts';
import type { SyncWork } from '../protocol.ts';

const NOT_STORED = "The place of a run's worktree could not be stored";

/** Which worker has the worktree of each run. Every check-in asks, so the rows are also held in memory. */
export class RunLocations {
  private readonly locations: Map<string, RunLocation>;

  constructor(
    private readonly store: FleetStore,
    private readonly writes: WriteQueue,
  ) {
    this.locations = new Map(store.locations().map((location) => [location.runId, location]));
  }

  of(runId: string): RunLocation | null {
    return this.locations.get(runId) ?? null;
  }

  holdsUncommittedWork(worker: string): boolean {
    return [...this.locations.values()].some(
      (location) => location.worker === worker && location.hasUncommittedWork && !location.lostStep,
    );
  }

  moveTo(runId: string, worker: string): RunLocation {
    const merging = this.of(runId)?.merging ?? null;
    const hasUncommittedWork = merging !== null;
    return this.save({ runId, id: randomUUID(), worker, lostStep: false, hasUncommittedWork, merging });
  }

  /** Does nothing if the run has moved since, or the step only visited that worker. */
  markLost(runId: string, worker: string, locationId: string): void {
    const location = this.of(runId);
    if (location?.worker === worker && location.id === locationId) this.save({ ...location, lostStep: true });
  }

  /** Records whether a step left uncommitted work in the worktree. `sync` is the step's work, if that was a merge. */
  recordResult(runId: string, result: StepResult, sync: SyncWork | null): void {
    const location = this.of(runId);
    if (!location) return;
    const record = (hasUncommittedWork: boolean, merging: SyncWork | null): void => {
      if (!hasUncommittedWork && !location.hasUncommittedWork) return;
      this.save({ ...location, hasUncommittedWork, merging: hasUncommittedWork ? merging : null });
    };
    if (result.kind === 'release') this.remove(runId);
    else if (result.kind === 'undo' && !result.declined) record(false, null);
    else if (result.kind === 'sync') record(result.conflicts.length > 0, sync);
    else if ((result.kind === 'agent' || result.kind === 'commit') && result.commit) {
      record(leavesWorkUncommitted(result.commit.status), location.merging);
    }
  }

  remove(runId: string): void {
    this.writes.inBackground(() => this.store.removeRun(runId), NOT_STORED, { runId });
    this.locations.delete(runId);
  }

  private save(location: RunLocation): RunLocation {
    this.writes.inBackground(() => this.store.saveLocation(location), NOT_STORED, { runId: location.runId });
    this.locations.set(location.runId, location);
    return location;
  }
}

import { and, eq } from 'drizzle-orm';
import type { StepKey } from '../core/model/jobs.ts';
import type { Database } from './database.ts';
import { fleetRunLocations, fleetSteps, fleetWorkers } from './tables/fleet.ts';

export type KnownWorker = typeof fleetWorkers.$inferSelect;
export type RunLocation = typeof fleetRunLocations.$inferSelect;
export type CollectedStep = typeof fleetSteps.$inferSelect;

const isStep = ({ runId, stepId }: StepKey) => and(eq(fleetSteps.runId, runId), eq(fleetSteps.stepId, stepId));

/** The server's state of its fleet. None of it is derived from the event log. */
export class FleetStore {
  constructor(private readonly database: Database) {}

  transaction(work: () => void): void {
    this.database.transaction(work);
  }

  workers(): KnownWorker[] {
    return this.database.select().from(fleetWorkers).all();
  }

  saveWorker(worker: KnownWorker): void {
    this.database
      .insert(fleetWorkers)
      .values(worker)
      .onConflictDoUpdate({ target: fleetWorkers.name, set: worker })
      .run();
  }

  removeWorker(name: string): void {
    this.database.delete(fleetWorkers).where(eq(fleetWorkers.name, name)).run();
  }

  locations(): RunLocation[] {
    return this.database.select().from(fleetRunLocations).all();
  }

  saveLocation(location: RunLocation): void {
    this.database
      .insert(fleetRunLocations)
      .values(location)
      .onConflictDoUpdate({ target: fleetRunLocations.runId, set: location })
      .run();
  }

  /** Removes the run's location, and any step of it that a crash left here after its result was taken. */
  removeRun(runId: string): void {
    this.transaction(() => {
      this.database.delete(fleetRunLocations).where(eq(fleetRunLocations.runId, runId)).run();
      this.database.delete(fleetSteps).where(eq(fleetSteps.runId, runId)).run();
    });
  }

  step(key: StepKey): CollectedStep | null {
    return this.database.select().from(fleetSteps).where(isStep(key)).get() ?? null;
  }

  saveStep(step: CollectedStep): void {
    this.database
      .insert(fleetSteps)
      .values(step)
      .onConflictDoUpdate({ target: [fleetSteps.runId, fleetSteps.stepId], set: step })
      .run();
  }

  removeStep(key: StepKey): void {
    this.database.delete(fleetSteps).where(isStep(key)).run();
  }
}

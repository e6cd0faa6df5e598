import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import type { StepKey, Work } from '../../../core/model/jobs.ts';
import type { StepResult } from '../../../core/model/results.ts';
import type { Home } from '../../../home.ts';
import type { CollectedStep, FleetStore } from '../../../store/fleet-store.ts';
import type { WriteQueue } from '../../../store/write-queue.ts';
import { writeAtomically } from '../../../workspace/files/json-file.ts';
import type { StepObserver } from '../../executor.ts';
import { aborted, describeError, failedCall } from '../../failed-results.ts';
import { nameOf, stepFile } from '../../step-files.ts';
import { noWorkerHas, place, type StepNeeds, type WorkerCandidate } from './placement.ts';
import { assignmentOf, type RemoteStep, type StepAssignment } from './remote-step.ts';
import type { RunLocations } from './run-locations.ts';
import type { TemporalClient } from './temporal-client.ts';
import type { WorkerRegistry } from './worker-registry.ts';

export interface SchedulerParts {
  home: Home;
  store: FleetStore;
  writes: WriteQueue;
  observer: StepObserver;
  log: { warn(fields: object, message: string): void };
  temporal: TemporalClient;
  workers: WorkerRegistry;
  locations: RunLocations;
  lostAfterMs: number;
}

/** No event says that a worker has gone silent, so the scheduler checks on a timer. */
const CHECK_EVERY_MS = 1000;
const STEP_NOT_STORED = "The fleet's state of a step could not be stored";

const needsOf = (work: Work): StepNeeds =>
  work.kind === 'agent'
    ? { agent: work.agent.name, onlyReads: work.commit === null }
    : { agent: null, onlyReads: false };

/** Holds the open remote steps. It assigns each to a worker, and ends each exactly once. */
export class FleetScheduler {
  isClosed = false;
  private readonly steps = new Map<string, RemoteStep>();
  private readonly timer = setInterval(() => this.checkWorkers(), CHECK_EVERY_MS).unref();

  constructor(private readonly parts: SchedulerParts) {}

  all(): RemoteStep[] {
    return [...this.steps.values()];
  }

  find(key: StepKey): RemoteStep | undefined {
    return this.steps.get(nameOf(key));
  }

  candidates(): WorkerCandidate[] {
    const { workers } = this.parts;
    const steps = this.all();
    return workers.all().map((worker) => ({
      ...worker,
      presence: workers.presence(worker),
      load: steps.filter(({ assigned }) => assigned?.worker === worker.name).length,
    }));
  }

  add(step: RemoteStep): void {
    this.steps.set(nameOf(step.key), step);
    this.placeWaiting();
  }

  /** Goes on watching a step that a worker collected before the server restarted. */
  resume(step: RemoteStep, collected: CollectedStep): void {
    // A backup holds no transcripts, so after a restore the notices may be gone.
    const resumed = { ...collected, noticeCount: Math.min(collected.noticeCount, step.transcript.count) };
    step.collected = resumed;
    this.parts.writes.inBackground(() => this.parts.store.saveStep(resumed), STEP_NOT_STORED, step.key);
    this.steps.set(nameOf(step.key), step);
    void this.watch(step, assignmentOf(collected), false);
  }

  markCollected(step: RemoteStep, collected: CollectedStep): void {
    this.parts.store.saveStep(collected);
    step.collected = collected;
  }

  /** Assigns the waiting steps to workers, oldest first. */
  placeWaiting(): void {
    const waiting = this.isClosed ? [] : this.all().filter(({ assigned }) => !assigned);
    const candidates = waiting.length > 0 ? this.candidates() : [];
    for (const step of waiting) {
      try {
        if (step.launch && !step.assigned && this.find(step.key) === step)
          this.place(step, step.launch.job.work, candidates);
      } catch (error) {
        this.finish(step, aborted('crashed', describeError(error)));
      }
    }
  }

  /** A worker that has restarted no longer has the steps that it had, so they are given up at once. */
  giveUpEarlierInstances(worker: string, instance: string): void {
    for (const step of this.all()) {
      if (step.assigned?.worker === worker && step.assigned.instance !== instance)
        this.giveUp(step, 'it was restarted');
    }
  }

  finish(step: RemoteStep, result: StepResult): void {
    const { home, observer, store, writes, log } = this.parts;
    if (this.find(step.key) !== step) return;
    this.steps.delete(nameOf(step.key));
    step.assigned?.watching.abort();
    step.orders.close();
    try {
      writeAtomically(stepFile(home, step.key, 'result.json'), result);
      rmSync(step.uploadedBundle, { force: true });
    } catch (error) {
      log.warn({ err: error, ...step.key }, "A step's result could not be written to its folder");
    }
    if (!this.isClosed) observer.finished(step.key, result);
    if (step.collected) writes.inBackground(() => store.removeStep(step.key), STEP_NOT_STORED, step.key);
    // Deferred, so that the run's next step is already waiting when the free slot is given out.
    setImmediate(() => this.placeWaiting());
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearInterval(this.timer);
    for (const step of this.all()) {
      step.assigned?.watching.abort();
      step.orders.close();
    }
    await Promise.allSettled(this.all().map(({ acceptance }) => acceptance));
    await this.parts.temporal.close();
  }

  /**
   * Gives up the steps of a worker that reaches Temporal but not this server, which Temporal would never time out. The
   * time offline is counted in timer ticks, so that a pause of this process does not count against the worker.
   */
  private checkWorkers(): void {
    const present = this.candidates().filter(({ presence }) => presence !== 'offline');
    for (const step of this.all()) {
      const isWorkerPresent = !step.assigned || present.some(({ name }) => name === step.assigned?.worker);
      step.offlineMs = isWorkerPresent ? 0 : step.offlineMs + CHECK_EVERY_MS;
      if (step.offlineMs > this.parts.lostAfterMs) this.giveUp(step, 'it no longer checks in');
    }
    this.placeWaiting();
  }

  private place(step: RemoteStep, work: Work, candidates: WorkerCandidate[]): void {
    const { locations, lostAfterMs } = this.parts;
    const { runId } = step.key;
    const needs = needsOf(work);
    const location = locations.of(runId);
    const placement = place(needs, location, candidates);
    if (placement.is === 'waiting') {
      step.addNotice(placement.why);
      if (needs.agent === null || performance.now() - step.queuedAt < lostAfterMs) return;
      if (!noWorkerHas(needs.agent, candidates)) return;
      this.finish(step, failedCall('not_installed', `No worker has the agent ${needs.agent}.`, null));
      return;
    }
    const { worker, moves } = placement;
    if (moves && location) step.addNotice(`The run goes on from its last commit, on the worker "${worker.name}".`);
    const { id: locationId } = moves || !location ? locations.moveTo(runId, worker.name) : location;
    worker.load += 1;
    const ticket = { ...step.key, id: randomUUID() };
    void this.watch(step, { ticket, worker: worker.name, instance: worker.instance, locationId }, true);
  }

  private async watch(step: RemoteStep, assignment: StepAssignment, isNew: boolean): Promise<void> {
    const { temporal, workers } = this.parts;
    const watching = new AbortController();
    step.assigned = { ...assignment, watching };
    if (isNew) await temporal.startActivity(assignment.ticket, assignment.instance, watching.signal);
    const why = await temporal.waitForActivityEnd(assignment.ticket, watching.signal);
    if (watching.signal.aborted || step.acceptance) return;
    workers.markOffline(assignment.worker, assignment.instance);
    this.giveUp(step, why);
  }

  /** Invalidates the ticket. A step that the worker never collected has cost nothing, and waits for another worker. */
  private giveUp(step: RemoteStep, why: string): void {
    const { assigned, collected, progress } = step;
    if (!assigned || step.acceptance) return;
    const message = `The worker "${assigned.worker}" was given up: ${why}.`;
    this.parts.log.warn({ ...step.key, worker: assigned.worker, why }, 'A worker was given up');
    assigned.watching.abort();
    step.addNotice(message);
    this.parts.locations.markLost(step.key.runId, assigned.worker, assigned.locationId);
    if (!collected) step.assigned = null;
    else if (collected.isAgentCall) this.finish(step, failedCall('lost', message, progress));
    else this.finish(step, aborted('lost', message, progress?.elapsedMs));
  }
}

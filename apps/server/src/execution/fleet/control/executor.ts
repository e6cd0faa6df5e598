import { existsSync, writeFileSync } from 'node:fs';
import { type Diff, durationToMs, type FleetView, type WorkerView } from '@countersign/shared';
import type { Job, StepKey, StepLimits } from '../../../core/model/jobs.ts';
import type { Database } from '../../../store/database.ts';
import { FleetStore, type KnownWorker } from '../../../store/fleet-store.ts';
import { importFleetFiles } from '../../../store/import-fleet-files.ts';
import type { DiffRequest, Executor, Surroundings } from '../../executor.ts';
import { cancelledEarly } from '../../failed-results.ts';
import { type LocalExecutorOptions, openLocalExecutor } from '../../local/executor.ts';
import { copiesOf, type Scrubber, secretsOfJob } from '../../secrets.ts';
import { readResult, stepFile } from '../../step-files.ts';
import { diffOfLocalWorktree } from '../../worktree-diff.ts';
import type { Fleet, WorkerApi } from '../fleet.ts';
import { temporalAccessFrom } from '../temporal.ts';
import { currentWorkerOf } from './placement.ts';
import { RemoteStep } from './remote-step.ts';
import { RunLocations } from './run-locations.ts';
import { FleetScheduler } from './scheduler.ts';
import { needsThisMachine } from './source-repository.ts';
import { TemporalClient } from './temporal-client.ts';
import { WorkerRegistry } from './worker-registry.ts';
import { WorkerRequests, type WorkerRequestsParts } from './worker-requests.ts';

export type FleetOptions = LocalExecutorOptions &
  Pick<WorkerRequestsParts, 'settings' | 'agents' | 'writes'> & { database: Database };

class FleetExecutor implements Executor, Fleet {
  readonly workerApi: WorkerApi;
  /** Opened on first use, because most steps run on workers. */
  private local: Promise<Executor> | undefined;

  constructor(
    private readonly parts: WorkerRequestsParts,
    private readonly openLocal: () => Promise<Executor>,
  ) {
    this.workerApi = new WorkerRequests(parts);
  }

  async launch(job: Job, surroundings: Surroundings): Promise<void> {
    const { home, env, observer, scheduler, locations } = this.parts;
    // Read first: nothing may be awaited between finding that a step is unknown and adding it.
    const copies = job.work.kind === 'agent' ? await copiesOf(job.workplace, env) : [];
    if (this.resumeIfKnown(job.key)) return;
    if (this.mustRunLocally(job)) {
      if (job.work.kind === 'release') locations.remove(job.key.runId);
      return (await this.localExecutor()).launch(job, surroundings);
    }
    const step = new RemoteStep(home, observer, job.key, {
      job,
      surroundings: { ...surroundings, agentVariables: [] },
    });
    this.writeBrief(job, secretsOfJob(job, surroundings, { home, env, copies }).scrub);
    scheduler.add(step);
  }

  /** A step that no worker had collected counts as never launched. */
  async attach(key: StepKey): Promise<boolean> {
    if (this.resumeIfKnown(key)) return true;
    return existsSync(stepFile(this.parts.home, key, 'claim.json')) && (await this.localExecutor()).attach(key);
  }

  async cancel(key: StepKey, exit: 'stopped' | 'interrupted'): Promise<void> {
    const step = this.parts.scheduler.find(key);
    if (!step) return (await this.local)?.cancel(key, exit);
    if (step.collected) step.orders.change({ cancel: step.orders.current.cancel ?? exit });
    else this.parts.scheduler.finish(step, cancelledEarly(exit));
  }

  async setLimits(key: StepKey, limits: StepLimits): Promise<void> {
    const step = this.parts.scheduler.find(key);
    if (!step) return (await this.local)?.setLimits(key, limits);
    if (JSON.stringify(limits) === JSON.stringify(step.orders.current.limits ?? step.launch?.job.limits)) return;
    step.orders.change({ limits });
    if (step.collected) await step.orders.confirmed();
  }

  async steer(key: StepKey, message: string): Promise<boolean> {
    const step = this.parts.scheduler.find(key);
    if (!step) return (await this.local)?.steer(key, message) ?? false;
    return step.collected !== null && step.orders.steer(message);
  }

  /** A worker is reached only through the orders of a live step. */
  async diffWorktree(request: DiffRequest, surroundings: Surroundings): Promise<Diff | null> {
    const step = this.parts.scheduler.all().find(({ key, collected }) => key.runId === request.runId && collected);
    return step ? step.orders.diff(request.from) : diffOfLocalWorktree(this.parts, request, surroundings);
  }

  async close(): Promise<void> {
    await Promise.all([this.parts.scheduler.close(), this.local?.then((local) => local.close())]);
  }

  view(): FleetView {
    const { workers, scheduler, temporal } = this.parts;
    return {
      enabled: true,
      workers: workers.all().map((worker) => this.viewOf(worker)),
      waiting: scheduler.all().filter(({ assigned }) => !assigned).length,
      problem: temporal.problem,
    };
  }

  workersWith(agent: string): string[] {
    return this.parts.scheduler
      .candidates()
      .filter(({ presence, draining, agents }) => presence === 'online' && !draining && agents.includes(agent))
      .map(({ instance }) => instance);
  }

  drain(name: string, draining: boolean): WorkerView {
    const { workers, scheduler } = this.parts;
    workers.drain(name, draining);
    scheduler.placeWaiting();
    return this.viewOf(workers.named(name));
  }

  forget(name: string): WorkerView {
    const view = this.viewOf(this.parts.workers.named(name));
    this.parts.workers.forget(name);
    return view;
  }

  endLongPolls(): void {
    for (const step of this.parts.scheduler.all()) step.orders.close();
  }

  private localExecutor(): Promise<Executor> {
    this.local ??= this.openLocal().catch((error) => {
      this.local = undefined;
      throw error;
    });
    return this.local;
  }

  private viewOf(worker: KnownWorker): WorkerView {
    const { workers, scheduler, locations } = this.parts;
    const { name, draining, host, agents, slots, lastSeenAt } = worker;
    const steps = scheduler.all().flatMap(({ assigned, key }) => (assigned?.worker === name ? [key] : []));
    const isNeeded = steps.length > 0 || locations.holdsUncommittedWork(name);
    const statusIfOnline = !draining ? 'online' : isNeeded ? 'draining' : 'drained';
    const status = workers.presence(worker) === 'online' ? statusIfOnline : 'offline';
    return { name, status, draining, host, agents, slots, steps, lastSeenAt };
  }

  /**
   * Reports the result of a step that has ended, or resumes watching one that a worker has. Returns false if the step
   * is unknown here and has yet to be launched.
   */
  private resumeIfKnown(key: StepKey): boolean {
    const { home, observer, scheduler, store } = this.parts;
    if (scheduler.find(key)) return true;
    const result = readResult(home, key);
    const collected = result ? null : store.step(key);
    if (result) queueMicrotask(() => observer.finished(key, result));
    if (collected) scheduler.resume(new RemoteStep(home, observer, key, null), collected);
    return Boolean(result ?? collected);
  }

  /** A merge needs the repository itself, and a run that began here before there was a fleet has its worktree here. */
  private mustRunLocally({ key, work, workplace }: Job): boolean {
    const { home, locations, scheduler } = this.parts;
    const location = locations.of(key.runId);
    if (
      work.kind === 'combine' ||
      work.kind === 'land' ||
      existsSync(home.worktree(key.runId)) ||
      (!location && needsThisMachine(workplace.repo))
    )
      return true;
    // With its worker gone there is no worktree to release, and no reason to wait for another.
    return work.kind === 'release' && !currentWorkerOf(location, scheduler.candidates());
  }

  private writeBrief({ key, work }: Job, scrub: Scrubber): void {
    if (work.kind !== 'agent') return;
    const { home } = this.parts;
    writeFileSync(stepFile(home, key, 'brief.md'), scrub(work.brief), { mode: 0o600 });
  }
}

/** Runs jobs on workers, except those that need this machine. */
export async function openFleetExecutor(options: FleetOptions): Promise<Executor & Fleet> {
  const { home, env, settings, database, writes, log } = options;
  const store = new FleetStore(database);
  await writes.request(() => importFleetFiles(home, store, log));
  const lostAfterMs = durationToMs(settings.lostAfter);
  const temporal = await TemporalClient.open(temporalAccessFrom(settings, home, env), settings.namespace, lostAfterMs);
  const locations = new RunLocations(store, writes);
  const workers = new WorkerRegistry(store, writes, lostAfterMs);
  const parts = { ...options, store, lostAfterMs, temporal, locations, workers };
  return new FleetExecutor({ ...parts, scheduler: new FleetScheduler(parts) }, () => openLocalExecutor(options));
}

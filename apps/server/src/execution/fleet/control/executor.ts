import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { durationToMs, type FleetView, type WorkerView } from '@countersign/shared';
import type { Job, StepKey, StepLimits } from '../../../core/model/jobs.ts';
import { readIfPresent } from '../../../workspace/layout.ts';
import { withheldNames } from '../../environment.ts';
import type { Executor, Surroundings } from '../../executor.ts';
import { cancelledEarly } from '../../failed-results.ts';
import { type LocalExecutorOptions, openLocalExecutor } from '../../local/executor.ts';
import { scrubberFor, secretsIn } from '../../secrets.ts';
import { readResult, stepFile } from '../../step-files.ts';
import type { Desk, Fleet } from '../fleet.ts';
import { accessTo } from '../temporal.ts';
import { Courier } from './courier.ts';
import { type DeskParts, WorkerDesk } from './desk.ts';
import { Dispatch } from './dispatch.ts';
import { usesLfs } from './origin.ts';
import { holderOf } from './placement.ts';
import { RemoteStep, readReceipt } from './remote-step.ts';
import { Stays } from './stays.ts';
import { type Member, Workers } from './workers.ts';

export type FleetOptions = LocalExecutorOptions & Pick<DeskParts, 'settings' | 'agents'>;

class FleetExecutor implements Executor, Fleet {
  readonly desk: Desk;
  /** Opened on first need, as most of the time no step runs here. */
  private local: Promise<Executor> | undefined;

  constructor(
    private readonly parts: DeskParts,
    private readonly openLocal: () => Promise<Executor>,
  ) {
    this.desk = new WorkerDesk(parts);
  }

  async launch(job: Job, surroundings: Surroundings): Promise<void> {
    const { home, observer, dispatch, stays } = this.parts;
    if (this.pickUp(job.key)) return;
    if (this.staysHere(job)) {
      if (job.work.kind === 'release') stays.end(job.key.runId);
      return (await this.here()).launch(job, surroundings);
    }
    const step = new RemoteStep(home, observer, job.key, { job, surroundings });
    this.writeBrief(job, surroundings);
    dispatch.add(step);
  }

  /** A step that no worker had collected counts as never launched. */
  async attach(key: StepKey): Promise<boolean> {
    if (this.pickUp(key)) return true;
    return existsSync(stepFile(this.parts.home, key, 'claim.json')) && (await this.here()).attach(key);
  }

  async cancel(key: StepKey, exit: 'stopped' | 'interrupted'): Promise<void> {
    const step = this.parts.dispatch.find(key);
    if (!step) return (await this.local)?.cancel(key, exit);
    if (step.receipt) step.orders.change({ cancel: step.orders.current.cancel ?? exit });
    else this.parts.dispatch.finish(step, cancelledEarly(exit));
  }

  async setLimits(key: StepKey, limits: StepLimits): Promise<void> {
    const step = this.parts.dispatch.find(key);
    if (!step) return (await this.local)?.setLimits(key, limits);
    if (JSON.stringify(limits) === JSON.stringify(step.orders.current.limits ?? step.launch?.job.limits)) return;
    step.orders.change({ limits });
    if (step.receipt) await step.orders.confirmed();
  }

  async steer(key: StepKey, message: string): Promise<boolean> {
    const step = this.parts.dispatch.find(key);
    if (!step) return (await this.local)?.steer(key, message) ?? false;
    return step.receipt !== null && step.orders.steer(message);
  }

  async close(): Promise<void> {
    await Promise.all([this.parts.dispatch.close(), this.local?.then((local) => local.close())]);
  }

  view(): FleetView {
    const { workers, dispatch, courier } = this.parts;
    return {
      enabled: true,
      workers: workers.all().map((member) => this.viewOf(member)),
      waiting: dispatch.all().filter(({ posted }) => !posted).length,
      problem: courier.problem,
    };
  }

  drain(name: string, draining: boolean): WorkerView {
    const { workers, dispatch } = this.parts;
    workers.drain(name, draining);
    dispatch.placeWaiting();
    return this.viewOf(workers.named(name));
  }

  forget(name: string): WorkerView {
    const view = this.viewOf(this.parts.workers.named(name));
    this.parts.workers.forget(name);
    return view;
  }

  hangUp(): void {
    for (const step of this.parts.dispatch.all()) step.orders.close();
  }

  private here(): Promise<Executor> {
    this.local ??= this.openLocal().catch((error) => {
      this.local = undefined;
      throw error;
    });
    return this.local;
  }

  private viewOf(member: Member): WorkerView {
    const { workers, dispatch, stays } = this.parts;
    const { name, draining, host, agents, slots, lastSeenAt } = member;
    const steps = dispatch.all().flatMap(({ posted, key }) => (posted?.worker === name ? [key] : []));
    const isNeeded = steps.length > 0 || stays.hasUnsettled(name);
    const whileThere = !draining ? 'online' : isNeeded ? 'draining' : 'drained';
    const status = workers.presence(member) === 'online' ? whileThere : 'offline';
    return { name, status, draining, host, agents, slots, steps, lastSeenAt };
  }

  /** False unless the step has ended, or is in a worker's hands or waiting to be. */
  private pickUp(key: StepKey): boolean {
    const { home, observer, dispatch } = this.parts;
    if (dispatch.find(key)) return true;
    const result = readResult(home, key);
    const receipt = result ? null : readReceipt(home, key);
    if (result) queueMicrotask(() => observer.finished(key, result));
    if (receipt) dispatch.resume(new RemoteStep(home, observer, key, null), receipt);
    return Boolean(result ?? receipt);
  }

  /** A merge needs the repository itself, and a run that began here before there was a fleet has its worktree here. */
  private staysHere({ key, work, workplace }: Job): boolean {
    const { home, stays, dispatch } = this.parts;
    const stay = stays.of(key.runId);
    if (work.kind === 'merge' || existsSync(home.worktree(key.runId)) || (!stay && usesLfs(workplace.repo)))
      return true;
    // With its worker gone there is no worktree to release, and no reason to wait for another.
    return work.kind === 'release' && !holderOf(stay, dispatch.candidates());
  }

  private writeBrief({ key, work, workplace }: Job, surroundings: Surroundings): void {
    if (work.kind !== 'agent') return;
    const { home, env } = this.parts;
    const scrub = scrubberFor([
      ...[env, workplace.env, work.agent.env ?? {}].flatMap(secretsIn),
      ...withheldNames(surroundings).map((name) => env[name] ?? ''),
      readIfPresent(home.token) ?? '',
    ]);
    writeFileSync(stepFile(home, key, 'brief.md'), scrub(work.brief), { mode: 0o600 });
  }
}

/** Runs jobs on workers, but for those that need this machine. */
export async function openFleetExecutor(options: FleetOptions): Promise<Executor & Fleet> {
  const { home, env, settings } = options;
  const lostAfterMs = durationToMs(settings.lostAfter);
  const courier = await Courier.open(accessTo(settings, home, env), settings.namespace, lostAfterMs);
  const stays = new Stays(join(home.root, 'fleet', 'runs'));
  const workers = new Workers(join(home.root, 'fleet', 'workers.json'), lostAfterMs);
  const parts = { ...options, lostAfterMs, courier, stays, workers };
  return new FleetExecutor({ ...parts, dispatch: new Dispatch(parts) }, () => openLocalExecutor(options));
}

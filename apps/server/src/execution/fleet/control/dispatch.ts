import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import type { StepKey, Work } from '../../../core/model/jobs.ts';
import type { StepResult } from '../../../core/model/results.ts';
import type { Home } from '../../../home.ts';
import type { StepObserver } from '../../executor.ts';
import { aborted, failedCall } from '../../failed-results.ts';
import { describeError } from '../../jobs/perform.ts';
import { nameOf, stepFile, writeAtomically } from '../../step-files.ts';
import type { Courier } from './courier.ts';
import { type Candidate, type Need, nobodyHas, place } from './placement.ts';
import type { Posting, Receipt, RemoteStep } from './remote-step.ts';
import type { Stays } from './stays.ts';
import type { Workers } from './workers.ts';

export interface DispatchParts {
  home: Home;
  observer: StepObserver;
  log: { warn(fields: object, message: string): void };
  courier: Courier;
  workers: Workers;
  stays: Stays;
  lostAfterMs: number;
}

/** Workers go offline by being silent, which no event announces. */
const LOOK_AGAIN_MS = 1000;

const needOf = (work: Work): Need =>
  work.kind === 'agent'
    ? { agent: work.agent.name, onlyReads: work.commit === null }
    : { agent: null, onlyReads: false };

/** The open remote steps: finds each a worker, and ends each exactly once. */
export class Dispatch {
  isClosed = false;
  private readonly steps = new Map<string, RemoteStep>();
  private readonly timer = setInterval(() => this.lookAgain(), LOOK_AGAIN_MS).unref();

  constructor(private readonly parts: DispatchParts) {}

  all(): RemoteStep[] {
    return [...this.steps.values()];
  }

  find(key: StepKey): RemoteStep | undefined {
    return this.steps.get(nameOf(key));
  }

  candidates(): Candidate[] {
    const { workers } = this.parts;
    const steps = this.all();
    return workers.all().map((member) => ({
      ...member,
      presence: workers.presence(member),
      load: steps.filter(({ posted }) => posted?.worker === member.name).length,
    }));
  }

  add(step: RemoteStep): void {
    this.steps.set(nameOf(step.key), step);
    this.placeWaiting();
  }

  /** Picks up the watch on a step that a worker collected before a restart. */
  resume(step: RemoteStep, receipt: Receipt): void {
    this.steps.set(nameOf(step.key), step);
    step.receipt = receipt;
    void this.watch(step, receipt, false);
  }

  /** In the order in which they came. */
  placeWaiting(): void {
    const waiting = this.isClosed ? [] : this.all().filter(({ posted }) => !posted);
    const candidates = waiting.length > 0 ? this.candidates() : [];
    for (const step of waiting) {
      try {
        if (step.launch && !step.posted && this.find(step.key) === step)
          this.place(step, step.launch.job.work, candidates);
      } catch (error) {
        this.finish(step, aborted('crashed', describeError(error)));
      }
    }
  }

  /** A worker that has started anew has none of the steps that it had. */
  restarted(worker: string, instance: string): void {
    for (const step of this.all()) {
      if (step.posted?.worker === worker && step.posted.instance !== instance) this.giveUp(step, 'it was restarted');
    }
  }

  finish(step: RemoteStep, result: StepResult): void {
    const { home, observer, log } = this.parts;
    if (this.find(step.key) !== step) return;
    this.steps.delete(nameOf(step.key));
    step.posted?.withdrawal.abort();
    step.orders.close();
    try {
      writeAtomically(stepFile(home, step.key, 'result.json'), result);
      rmSync(step.uploadedBundle, { force: true });
    } catch (error) {
      log.warn({ err: error, ...step.key }, "A step's result could not be written to its folder");
    }
    if (!this.isClosed) observer.finished(step.key, result);
    // Later, so that the step which follows is in line when the slot is given away.
    setImmediate(() => this.placeWaiting());
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearInterval(this.timer);
    for (const step of this.all()) {
      step.posted?.withdrawal.abort();
      step.orders.close();
    }
    await Promise.allSettled(this.all().map(({ landing }) => landing));
    await this.parts.courier.close();
  }

  /**
   * A worker may reach Temporal and not this server, and would then hold its steps for good. The silence is counted
   * in ticks, so that a pause of this process is not held against it.
   */
  private lookAgain(): void {
    const present = this.candidates().filter(({ presence }) => presence !== 'offline');
    for (const step of this.all()) {
      const isHeard = !step.posted || present.some(({ name }) => name === step.posted?.worker);
      step.offlineMs = isHeard ? 0 : step.offlineMs + LOOK_AGAIN_MS;
      if (step.offlineMs > this.parts.lostAfterMs) this.giveUp(step, 'it no longer checks in');
    }
    this.placeWaiting();
  }

  private place(step: RemoteStep, work: Work, candidates: Candidate[]): void {
    const { stays, lostAfterMs } = this.parts;
    const { runId } = step.key;
    const need = needOf(work);
    const stay = stays.of(runId);
    const placement = place(need, stay, candidates);
    if (placement.is === 'waiting') {
      step.say(placement.why);
      if (need.agent === null || performance.now() - step.since < lostAfterMs) return;
      if (!nobodyHas(need.agent, candidates)) return;
      this.finish(step, failedCall('not_installed', `No worker has the agent ${need.agent}.`, null));
      return;
    }
    const { worker, moves } = placement;
    if (moves && stay) step.say(`The run goes on from its last commit, on the worker "${worker.name}".`);
    const { tenure } = moves || !stay ? stays.moveTo(runId, worker.name) : stay;
    worker.load += 1;
    const ticket = { ...step.key, id: randomUUID() };
    void this.watch(step, { ticket, worker: worker.name, instance: worker.instance, tenure }, true);
  }

  private async watch(step: RemoteStep, posting: Posting, isNew: boolean): Promise<void> {
    const { courier, workers } = this.parts;
    const withdrawal = new AbortController();
    step.posted = { ...posting, withdrawal };
    if (isNew) await courier.send(posting.ticket, posting.instance, withdrawal.signal);
    const why = await courier.ended(posting.ticket, withdrawal.signal);
    if (withdrawal.signal.aborted || step.landing) return;
    workers.doubt(posting.worker, posting.instance);
    this.giveUp(step, why);
  }

  /** From here on the ticket opens nothing. A step that the worker never collected has cost nothing, and waits again. */
  private giveUp(step: RemoteStep, why: string): void {
    const { posted, receipt, progress } = step;
    if (!posted || step.landing) return;
    const message = `The worker "${posted.worker}" was given up: ${why}.`;
    this.parts.log.warn({ ...step.key, worker: posted.worker, why }, 'A worker was given up');
    posted.withdrawal.abort();
    step.say(message);
    try {
      this.parts.stays.lose(step.key.runId, posted.worker, posted.tenure);
    } catch (error) {
      this.finish(step, aborted('crashed', describeError(error)));
    }
    if (!receipt) step.posted = null;
    else if (receipt.isCall) this.finish(step, failedCall('lost', message, progress));
    else this.finish(step, aborted('lost', message, progress?.elapsedMs));
  }
}

import { setMaxListeners } from 'node:events';
import type { StepKey } from '../../../core/model/jobs.ts';
import type { StepResult } from '../../../core/model/results.ts';
import type { Home } from '../../../home.ts';
import { aborted, cancelledEarly } from '../../failed-results.ts';
import { describeError } from '../../jobs/perform.ts';
import { type Assignment, headOf, type Orders, type Ticket } from '../protocol.ts';
import type { Holdings } from './holdings.ts';
import { type Line, Refused } from './line.ts';
import type { Mirror } from './mirror.ts';
import { Relay } from './relay.ts';
import type { Runner } from './runner.ts';

export interface ErrandParts {
  home: Home;
  line: Line;
  runner: Runner;
  holdings: Holdings;
  /** This machine's own secrets, by their variables' names. */
  withheld: string[];
  log: { warn(fields: object, message: string): void };
}

/** One step on a worker, from its ticket to the hand-in of its result. */
export class Errand {
  /** Settles once no process of the step is left. Fails if a result that was still wanted could not be handed in. */
  readonly done: Promise<void>;
  private readonly key: StepKey;
  /** Aborted when the control plane has no more use for the step. */
  private readonly wanted = new AbortController();
  /** Aborted when the step is not to start, if it has not yet. */
  private readonly starting = new AbortController();
  private cancelled: Orders['cancel'] = null;
  private limits: Orders['limits'] = null;
  private isHandingIn = false;
  private readonly steers = new Map<string, boolean>();

  /** `earlier` are the run's errands that were here before this one. */
  constructor(
    private readonly parts: ErrandParts,
    readonly ticket: Ticket,
    earlier: Errand[],
  ) {
    this.key = { runId: ticket.runId, stepId: ticket.stepId };
    setMaxListeners(0, this.wanted.signal);
    this.done = this.perform(earlier)
      .catch((error) => {
        if (!this.wanted.signal.aborted && !(error instanceof Refused && error.isFinal)) throw error;
      })
      .finally(() => this.wanted.abort());
  }

  /** Ends the step, whose work is committed and handed in. */
  cancel(exit: 'stopped' | 'interrupted'): void {
    this.cancelled ??= exit;
    this.starting.abort();
    this.parts.runner.executor.cancel(this.key, this.cancelled).catch((error) => this.trouble(error));
  }

  /** Ends the step, and hands in nothing. */
  abandon(): void {
    if (this.wanted.signal.aborted) return;
    this.wanted.abort();
    this.cancel('interrupted');
  }

  private async perform(earlier: Errand[]): Promise<void> {
    const { line, holdings } = this.parts;
    const { ticket } = this;
    const { signal } = this.wanted;
    const assignment = await line.ask('collect', { ticket }, signal);
    this.followOrders(assignment.orders).catch((error) => this.trouble(error));

    const superseded = earlier.filter((errand) => !assignment.valid.includes(errand.ticket.id));
    for (const errand of superseded) errand.makeWay();
    await Promise.allSettled(superseded.map(({ done }) => done));

    const { result, mirror } = await this.work(assignment);
    signal.throwIfAborted();
    const kept = mirror ? await holdings.newlyKept(ticket.runId, mirror) : [];
    const commits = [headOf(result) ?? [], kept].flat().filter((commit) => !assignment.commits.includes(commit));
    if (commits.length > 0)
      await mirror?.bundle(commits, assignment.commits, (file) => line.upload(ticket, file, signal));
    this.isHandingIn = true;
    await holdings.handIn(ticket.runId, kept, () => line.ask('hand-in', { ticket, result, kept }, signal));
  }

  private async work(assignment: Assignment): Promise<{ result: StepResult; mirror?: Mirror }> {
    const { home, line, runner, holdings, withheld } = this.parts;
    const received = await holdings.receive(this.ticket, assignment, this.starting.signal).catch(describeError);
    if (this.cancelled) return { result: cancelledEarly(this.cancelled) };
    if (typeof received === 'string') return { result: aborted('crashed', `The worker could not set up: ${received}`) };

    const { job, mirror } = received;
    const relay = new Relay(home, line, this.ticket, this.wanted.signal, (error) => this.trouble(error));
    const surroundings = { ...assignment.surroundings, withheld: [...assignment.surroundings.withheld, ...withheld] };
    const result = await runner.run({ ...job, limits: this.limits ?? job.limits }, surroundings, relay.listener);
    await relay.flush();
    return { result, mirror };
  }

  private async followOrders(first: Orders): Promise<never> {
    const { line, runner } = this.parts;
    for (let orders = first; ; ) {
      this.limits = orders.limits ?? this.limits;
      if (orders.cancel) this.cancel(orders.cancel);
      if (orders.limits) await runner.executor.setLimits(this.key, orders.limits);
      for (const { id, message } of orders.steers) {
        if (!this.steers.has(id)) this.steers.set(id, await runner.executor.steer(this.key, message));
      }
      const steered = [...this.steers].flatMap(([id, wasTaken]) => (wasTaken ? [id] : []));
      orders = await line.ask(
        'orders',
        { ticket: this.ticket, followed: orders.revision, steered },
        this.wanted.signal,
      );
    }
  }

  /** The ticket no longer counts. If that is because its result was taken, the answer to that is still to be heard. */
  private makeWay(): void {
    if (!this.isHandingIn) this.abandon();
  }

  private trouble(error: unknown): void {
    if (error instanceof Refused && error.isFinal) this.makeWay();
    else if (!this.wanted.signal.aborted)
      this.parts.log.warn({ err: error, ...this.key }, 'A message about a step failed');
  }
}

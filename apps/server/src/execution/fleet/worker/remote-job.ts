import { setMaxListeners } from 'node:events';
import type { Job, StepKey } from '../../../core/model/jobs.ts';
import type { AbortedResult, StepResult } from '../../../core/model/results.ts';
import type { Home } from '../../../home.ts';
import type { Surroundings } from '../../executor.ts';
import { aborted, cancelledEarly, describeError } from '../../failed-results.ts';
import { refusedWithoutSandbox } from '../../jobs/no-sandbox.ts';
import { NoSandboxError } from '../../sandbox/availability.ts';
import { headOf, type JobDetails, type Orders, type Ticket } from '../protocol.ts';
import type { LocalRunner } from './local-runner.ts';
import type { Mirror } from './mirror.ts';
import { ProgressReporter } from './progress-reporter.ts';
import type { RunWorktrees } from './run-worktrees.ts';
import { RequestRefused, type ServerClient } from './server-client.ts';

export interface RemoteJobParts {
  home: Home;
  server: ServerClient;
  runner: LocalRunner;
  worktrees: RunWorktrees;
  /** This machine's own secrets, by their variables' names. */
  withheld: string[];
  log: { warn(fields: object, message: string): void };
}

function failedSetup(error: unknown): AbortedResult {
  return error instanceof NoSandboxError
    ? { ...refusedWithoutSandbox(error.problem), durationMs: 0 }
    : aborted('crashed', `The worker could not set up: ${describeError(error)}`);
}

/** One step on a worker, from its ticket to the hand-in of its result. */
export class RemoteJob {
  /**
   * Resolves once no process of the step is left. Rejects if the server still wanted a result that could not be handed
   * in.
   */
  readonly done: Promise<void>;
  private readonly key: StepKey;
  /** Aborted when the step has ended, or the server no longer wants its result. */
  private readonly abandoning = new AbortController();
  /** Aborted by a cancel, to cut short the preparation of a step that has not started. */
  private readonly starting = new AbortController();
  private cancelled: Orders['cancel'] = null;
  private limits: Orders['limits'] = null;
  private isHandingIn = false;
  private readonly steers = new Map<string, boolean>();
  private readonly diffsAsked = new Set<string>();
  /** Set once the job is ready to run here. */
  private launch: { job: Job; surroundings: Surroundings } | null = null;

  /** `earlier` are the jobs of the same run that this worker already has. */
  constructor(
    private readonly parts: RemoteJobParts,
    readonly ticket: Ticket,
    earlier: RemoteJob[],
  ) {
    this.key = { runId: ticket.runId, stepId: ticket.stepId };
    setMaxListeners(0, this.abandoning.signal);
    this.done = this.perform(earlier)
      .catch((error) => {
        if (!this.abandoning.signal.aborted && !(error instanceof RequestRefused && error.isFinal)) throw error;
      })
      .finally(() => this.abandoning.abort());
  }

  /** Ends the step, whose work is committed and handed in. */
  cancel(exit: 'stopped' | 'interrupted'): void {
    this.cancelled ??= exit;
    this.starting.abort();
    this.parts.runner.executor.cancel(this.key, this.cancelled).catch((error) => this.handleError(error));
  }

  /** Ends the step, and hands in nothing. */
  abandon(): void {
    if (this.abandoning.signal.aborted) return;
    this.abandoning.abort();
    this.cancel('interrupted');
  }

  private async perform(earlier: RemoteJob[]): Promise<void> {
    const { server, worktrees } = this.parts;
    const { ticket } = this;
    const { signal } = this.abandoning;
    const details = await server.request('collect', { ticket }, signal);
    this.followOrders(details.orders).catch((error) => this.handleError(error));

    const superseded = earlier.filter(({ ticket: { id } }) => !details.valid.includes(id));
    for (const job of superseded) job.abandonUnlessHandingIn();
    await Promise.allSettled(superseded.map(({ done }) => done));

    const { result, mirror } = await this.work(details);
    signal.throwIfAborted();
    const kept = mirror ? await worktrees.newlyKept(ticket.runId, mirror) : [];
    const commits = [headOf(result) ?? [], kept].flat().filter((commit) => !details.commits.includes(commit));
    if (commits.length > 0)
      await mirror?.bundle(commits, details.commits, (file) => server.upload(ticket, file, signal));
    this.isHandingIn = true;
    await worktrees.handIn(ticket.runId, kept, () => server.request('hand-in', { ticket, result, kept }, signal));
  }

  private async work(details: JobDetails): Promise<{ result: StepResult; mirror?: Mirror }> {
    const { home, server, runner, worktrees, withheld } = this.parts;
    const prepared = await worktrees.prepare(this.ticket, details, this.starting.signal).catch(failedSetup);
    if (this.cancelled) return { result: cancelledEarly(this.cancelled) };
    if ('exit' in prepared) return { result: prepared };

    const { job, mirror } = prepared;
    const reporter = new ProgressReporter(home, server, this.ticket, this.abandoning.signal, (error) =>
      this.handleError(error),
    );
    const surroundings = { ...details.surroundings, withheld: [...details.surroundings.withheld, ...withheld] };
    this.launch = { job, surroundings };
    const result = await runner.run({ ...job, limits: this.limits ?? job.limits }, surroundings, reporter.listener);
    await reporter.flush();
    return { result, mirror };
  }

  private async followOrders(first: Orders): Promise<never> {
    const { server, runner } = this.parts;
    for (let orders = first; ; ) {
      this.limits = orders.limits ?? this.limits;
      if (orders.cancel) this.cancel(orders.cancel);
      if (orders.limits) await runner.executor.setLimits(this.key, orders.limits);
      for (const { id, message } of orders.steers) {
        if (!this.steers.has(id)) this.steers.set(id, await runner.executor.steer(this.key, message));
      }
      for (const diff of orders.diffs.filter(({ id }) => !this.diffsAsked.has(id)))
        this.sendDiff(diff).catch((error) => this.handleError(error));
      const steered = [...this.steers].flatMap(([id, wasTaken]) => (wasTaken ? [id] : []));
      orders = await server.request(
        'orders',
        { ticket: this.ticket, followed: orders.revision, steered },
        this.abandoning.signal,
      );
    }
  }

  private async sendDiff({ id, from }: Orders['diffs'][number]): Promise<void> {
    const { ticket, launch } = this;
    const { server, runner } = this.parts;
    this.diffsAsked.add(id);
    const answer =
      launch &&
      (await runner.executor
        .diffWorktree({ runId: ticket.runId, workplace: launch.job.workplace, from }, launch.surroundings)
        .catch((error) => ({ error: describeError(error) })));
    await server.request('diff', { ticket, id, answer }, this.abandoning.signal);
  }

  /**
   * Called when the ticket is no longer valid. That may be because the server has just taken the result, and then the
   * job must still read the reply to its hand-in.
   */
  private abandonUnlessHandingIn(): void {
    if (!this.isHandingIn) this.abandon();
  }

  private handleError(error: unknown): void {
    if (error instanceof RequestRefused && error.isFinal) this.abandonUnlessHandingIn();
    else if (!this.abandoning.signal.aborted)
      this.parts.log.warn({ err: error, ...this.key }, 'A message about a step failed');
  }
}

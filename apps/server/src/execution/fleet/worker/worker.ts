import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { durationToMs, type FleetSettings } from '@countersign/shared';
import { Refusal } from '../../../core/model/refusal.ts';
import type { Home } from '../../../home.ts';
import { installation } from '../../../installation.ts';
import { IdleWorktrees } from '../../../workspace/setup/idle-worktrees.ts';
import { findExecutable } from '../../executables.ts';
import type { LocalExecutorOptions } from '../../local/executor.ts';
import type { ServerInfo, Ticket } from '../protocol.ts';
import { PROTOCOL } from '../protocol.ts';
import { temporalAccessFrom } from '../temporal.ts';
import { lockWorkerHome } from './identity.ts';
import { LocalRunner } from './local-runner.ts';
import { poll } from './poller.ts';
import { RemoteJob, type RemoteJobParts } from './remote-job.ts';
import { RunWorktrees } from './run-worktrees.ts';
import { RequestRefused, ServerClient } from './server-client.ts';

export interface WorkerOptions extends Omit<LocalExecutorOptions, 'observer'> {
  server: { url: string; token: string };
  slots: number;
  /** The agents that it may offer. Null is all that it finds. */
  only: string[] | null;
  /** The worker's own settings for reaching Temporal, if it has any, and the home that their paths are relative to. */
  own: { settings: FleetSettings | undefined; home: Home };
  /** Ends the worker. Its steps are interrupted, and their work handed in. */
  signal: AbortSignal;
  /** Shows a message to the person who started the worker. */
  tell(message: string): void;
  /** Called after the first check-in. */
  ready(offer: { name: string; agents: string[] }): void;
}

const SLOWEST_CHECK_IN_MS = 2000;
/** How long a worker that is shutting down waits for the server to answer its last check-in. */
const LAST_CHECK_IN_MS = 2000;
const HAND_IN_MS = 30_000;

class Worker {
  readonly instance = randomUUID();
  private readonly jobs = new Set<RemoteJob>();
  private readonly dropping = new Map<string, Promise<void>>();
  private readonly version = installation.version();
  private readonly idleWorktrees: IdleWorktrees;
  private isLeaving = false;

  constructor(
    private readonly options: WorkerOptions,
    private readonly parts: RemoteJobParts,
    private readonly homeId: string,
    private serverInfo: ServerInfo,
  ) {
    const free = (runId: string): Promise<void> =>
      parts.worktrees.freePackages(runId, () => this.jobsOf(runId).length > 0);
    this.idleWorktrees = new IdleWorktrees(() => options.slots, free, options.log);
  }

  get agents(): string[] {
    const { only, env } = this.options;
    return Object.entries(this.serverInfo.agents)
      .filter(([name, executable]) => (only?.includes(name) ?? true) && findExecutable(executable, env.PATH))
      .map(([name]) => name);
  }

  startJob(ticket: Ticket): RemoteJob {
    const job = new RemoteJob(this.parts, ticket, this.jobsOf(ticket.runId));
    const forget = (): void => {
      this.jobs.delete(job);
      if (!this.isLeaving) this.idleWorktrees.outOfUse(ticket.runId);
    };
    this.idleWorktrees.inUse(ticket.runId);
    this.jobs.add(job);
    job.done.then(forget, forget);
    if (this.isLeaving) job.cancel('interrupted');
    return job;
  }

  async checkIn(signal: AbortSignal): Promise<void> {
    const { homeId, instance, version, agents, isLeaving: leaving } = this;
    const { server, worktrees } = this.parts;
    const facts = {
      protocol: PROTOCOL,
      homeId,
      instance,
      version,
      agents,
      leaving,
      host: hostname(),
      slots: this.options.slots,
    };
    const { over: finishedRuns, ...serverInfo } = await server.request(
      'check-in',
      { ...facts, runs: worktrees.runs },
      signal,
    );
    this.serverInfo = serverInfo;
    for (const runId of leaving ? [] : finishedRuns) this.drop(runId);
  }

  /** Runs until the signal is aborted or the server refuses the worker. */
  async keepCheckingIn(everyMs: number, signal: AbortSignal): Promise<never> {
    for (;;) {
      await sleep(everyMs, null, { signal });
      await this.checkIn(signal).catch((error) => {
        if (!(error instanceof RequestRefused) || error.status < 500) throw error;
        this.options.log.warn({ err: error }, 'The server could not take a check-in');
      });
    }
  }

  /** Tells the server that it is leaving before it interrupts its steps, so that they are retried on other workers. */
  async leave(): Promise<void> {
    this.isLeaving = true;
    await this.checkIn(AbortSignal.timeout(LAST_CHECK_IN_MS)).catch((error) => {
      // A refusal is why the worker is leaving, and is reported as that.
      if (error instanceof RequestRefused) return;
      this.options.log.warn({ err: error }, 'The server could not be told that this worker is leaving');
    });
    for (const job of this.jobs) job.cancel('interrupted');
    const deadline = setTimeout(() => {
      for (const job of this.jobs) job.abandon();
    }, HAND_IN_MS);
    while (this.jobs.size > 0) await Promise.allSettled([...this.jobs].map(({ done }) => done));
    clearTimeout(deadline);
    await Promise.all(this.dropping.values());
  }

  private jobsOf(runId: string): RemoteJob[] {
    return [...this.jobs].filter(({ ticket }) => ticket.runId === runId);
  }

  /**
   * Removes a run's files. A removal that fails stays in `dropping`, so it is not retried until the worker restarts.
   */
  private drop(runId: string): void {
    if (this.dropping.has(runId)) return;
    const dropped = this.parts.worktrees
      .drop(runId, () => this.jobsOf(runId).length > 0)
      .then(
        () => void this.dropping.delete(runId),
        (error) => this.options.log.warn({ err: error, runId }, "A run's worktree could not be removed"),
      );
    this.dropping.set(runId, dropped);
  }
}

function checkAgentNames(only: string[] | null, { agents }: ServerInfo): void {
  const unknown = only?.find((name) => !Object.hasOwn(agents, name));
  if (unknown === undefined) return;
  const known = Object.keys(agents).join(', ') || 'none';
  throw new Refusal('invalid', `The server has no agent "${unknown}". Its agents are: ${known}.`);
}

async function serve(options: WorkerOptions, homeId: string, runner: LocalRunner): Promise<void> {
  const { home, env, log, signal, own } = options;
  const server = new ServerClient(options.server, options.tell);
  const worktrees = new RunWorktrees(home, env, runner, server);
  await Promise.all(worktrees.unfinished().map((key) => runner.abandon(key)));

  const serverInfo = await server.request('hello', {}, signal);
  checkAgentNames(options.only, serverInfo);
  const { name } = serverInfo;
  const settings = own.settings ?? serverInfo.settings;
  const lostAfterMs = durationToMs(serverInfo.settings.lostAfter);
  const withheld = settings.apiKeyEnv ? [settings.apiKeyEnv] : [];
  const worker = new Worker(options, { home, server, runner, worktrees, withheld, log }, homeId, serverInfo);
  const poller = await poll({
    access: temporalAccessFrom(settings, own.home, env),
    namespace: settings.namespace,
    name,
    instance: worker.instance,
    lostAfterMs,
    log,
    startJob: (ticket) => worker.startJob(ticket),
  });

  const ending = new AbortController();
  const running = AbortSignal.any([signal, ending.signal]);
  const stayCheckedIn = async (): Promise<never> => {
    await worker.checkIn(running);
    options.ready({ name, agents: worker.agents });
    return worker.keepCheckingIn(Math.min(lostAfterMs / 6, SLOWEST_CHECK_IN_MS), running);
  };
  try {
    await Promise.race([poller.ended, stayCheckedIn()]);
  } finally {
    ending.abort();
    await worker.leave();
    await poller.close();
  }
}

/** Runs steps for a server until the signal is aborted. Rejects if the server or Temporal refuses the worker. */
export async function runWorker(options: WorkerOptions): Promise<void> {
  const homeId = await lockWorkerHome(options.home);
  const runner = await LocalRunner.open(options);
  try {
    await serve(options, homeId, runner);
  } catch (error) {
    if (!options.signal.aborted) throw error;
  } finally {
    await runner.executor.close();
  }
}

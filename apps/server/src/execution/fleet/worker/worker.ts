import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { durationToMs, type FleetSettings } from '@countersign/shared';
import { Refusal } from '../../../core/model/refusal.ts';
import type { Home } from '../../../home.ts';
import { installation } from '../../../installation.ts';
import { findExecutable } from '../../executables.ts';
import type { LocalExecutorOptions } from '../../local/executor.ts';
import type { Ticket, Welcome } from '../protocol.ts';
import { accessTo } from '../temporal.ts';
import { Errand, type ErrandParts } from './errand.ts';
import { Holdings } from './holdings.ts';
import { occupy } from './identity.ts';
import { Line, Refused } from './line.ts';
import { poll } from './poller.ts';
import { Runner } from './runner.ts';

export interface WorkerOptions extends Omit<LocalExecutorOptions, 'observer'> {
  server: { url: string; token: string };
  slots: number;
  /** The agents that it may offer. Null is all that it finds. */
  only: string[] | null;
  /** The way to Temporal, where it is not the control plane's; and the home that its paths are in. */
  own: { settings: FleetSettings | undefined; home: Home };
  /** Ends the worker. Its steps are interrupted, and their work handed in. */
  signal: AbortSignal;
  /** Takes what the person who started the worker should know. */
  tell(news: string): void;
  /** Called once the control plane knows of it. */
  ready(offer: { name: string; agents: string[] }): void;
}

const SLOWEST_CHECK_IN_MS = 2000;
/** How long a worker that is ending waits for a control plane that does not answer. */
const FAREWELL_MS = 2000;
const HAND_IN_MS = 30_000;

class Worker {
  readonly instance = randomUUID();
  private readonly errands = new Set<Errand>();
  private readonly dropping = new Map<string, Promise<void>>();
  private readonly version = installation.version();
  private isLeaving = false;

  constructor(
    private readonly options: WorkerOptions,
    private readonly parts: ErrandParts,
    private readonly homeId: string,
    private welcome: Welcome,
  ) {}

  get agents(): string[] {
    const { only, env } = this.options;
    return Object.entries(this.welcome.agents)
      .filter(([name, executable]) => (only?.includes(name) ?? true) && findExecutable(executable, env.PATH))
      .map(([name]) => name);
  }

  take(ticket: Ticket): Errand {
    const errand = new Errand(this.parts, ticket, this.errandsOf(ticket.runId));
    const forget = (): boolean => this.errands.delete(errand);
    this.errands.add(errand);
    errand.done.then(forget, forget);
    if (this.isLeaving) errand.cancel('interrupted');
    return errand;
  }

  async checkIn(signal: AbortSignal): Promise<void> {
    const { homeId, instance, version, agents, isLeaving: leaving } = this;
    const { line, holdings } = this.parts;
    const facts = { homeId, instance, version, agents, leaving, host: hostname(), slots: this.options.slots };
    const { over, ...welcome } = await line.ask('check-in', { ...facts, runs: holdings.runs }, signal);
    this.welcome = welcome;
    for (const runId of leaving ? [] : over) this.drop(runId);
  }

  /** Goes on until the signal, or until the control plane turns the worker away. */
  async keepCheckingIn(everyMs: number, signal: AbortSignal): Promise<never> {
    for (;;) {
      await sleep(everyMs, null, { signal });
      await this.checkIn(signal).catch((error) => {
        if (!(error instanceof Refused) || error.status < 500) throw error;
        this.options.log.warn({ err: error }, 'The server could not take a check-in');
      });
    }
  }

  /** Says so first, so that the steps which it interrupts are tried again elsewhere. */
  async leave(): Promise<void> {
    this.isLeaving = true;
    // Unheard, the worker is given up when it has been silent for long enough.
    await this.checkIn(AbortSignal.timeout(FAREWELL_MS)).catch(() => {});
    for (const errand of this.errands) errand.cancel('interrupted');
    const patience = setTimeout(() => {
      for (const errand of this.errands) errand.abandon();
    }, HAND_IN_MS);
    while (this.errands.size > 0) await Promise.allSettled([...this.errands].map(({ done }) => done));
    clearTimeout(patience);
    await Promise.all(this.dropping.values());
  }

  private errandsOf(runId: string): Errand[] {
    return [...this.errands].filter(({ ticket }) => ticket.runId === runId);
  }

  /** One that fails stays in `dropping`, and so is not tried again before the next start. */
  private drop(runId: string): void {
    if (this.dropping.has(runId)) return;
    const dropped = this.parts.holdings
      .drop(runId, () => this.errandsOf(runId).length > 0)
      .then(
        () => void this.dropping.delete(runId),
        (error) => this.options.log.warn({ err: error, runId }, "A run's worktree could not be removed"),
      );
    this.dropping.set(runId, dropped);
  }
}

function checkAgentNames(only: string[] | null, { agents }: Welcome): void {
  const unknown = only?.find((name) => !Object.hasOwn(agents, name));
  if (unknown === undefined) return;
  const known = Object.keys(agents).join(', ') || 'none';
  throw new Refusal('invalid', `The server has no agent "${unknown}". Its agents are: ${known}.`);
}

async function serve(options: WorkerOptions, homeId: string, runner: Runner): Promise<void> {
  const { home, env, log, signal, own } = options;
  const line = new Line(options.server, options.tell);
  const holdings = new Holdings(home, env, runner, line);
  await Promise.all(holdings.unfinished().map((key) => runner.abandon(key)));

  const welcome = await line.ask('hello', {}, signal);
  checkAgentNames(options.only, welcome);
  const { name } = welcome;
  const settings = own.settings ?? welcome.settings;
  const lostAfterMs = durationToMs(welcome.settings.lostAfter);
  const withheld = settings.apiKeyEnv ? [settings.apiKeyEnv] : [];
  const worker = new Worker(options, { home, line, runner, holdings, withheld, log }, homeId, welcome);
  const poller = await poll({
    access: accessTo(settings, own.home, env),
    namespace: settings.namespace,
    name,
    instance: worker.instance,
    lostAfterMs,
    log,
    take: (ticket) => worker.take(ticket),
  });

  const ending = new AbortController();
  const present = AbortSignal.any([signal, ending.signal]);
  const attend = async (): Promise<never> => {
    await worker.checkIn(present);
    options.ready({ name, agents: worker.agents });
    return worker.keepCheckingIn(Math.min(lostAfterMs / 6, SLOWEST_CHECK_IN_MS), present);
  };
  try {
    await Promise.race([poller.ended, attend()]);
  } finally {
    ending.abort();
    await worker.leave();
    await poller.close();
  }
}

/** Works for a control plane until the signal. Fails if the control plane or Temporal turns it away. */
export async function runWorker(options: WorkerOptions): Promise<void> {
  const homeId = await occupy(options.home);
  const runner = await Runner.open(options);
  try {
    await serve(options, homeId, runner);
  } catch (error) {
    if (!options.signal.aborted) throw error;
  } finally {
    await runner.executor.close();
  }
}

import { setTimeout as sleep } from 'node:timers/promises';
import { RESTING_STATES, type Run, type RunSettingsLayer } from '@countersign/shared';
import { processTable } from '../../apps/server/src/execution/processes/table.ts';
import type { AgentCall } from '../support/agent-call.ts';
import { holdDatabase } from '../support/held-database.ts';
import { type Repository, writeFiles } from '../support/repository.ts';
import { killRunner, runnersOf, strays } from '../support/runner-process.ts';
import { until } from '../support/until.ts';
import type { World } from '../support/world.ts';

const CALL_USD = 0.25;
const RETRY_MS = 100;
const PATIENCE_MS = 180_000;
const SLOW_READ_MS = 4000;
const SETTINGS: RunSettingsLayer = { review: { policy: 'diff_only' }, verify: ['check'], deliver: 'merge' };

export type Victim = 'server' | 'runner' | 'both';

/** A linear congruential generator: poor dice, but the same for the same seed. */
export function dice(seed: number): () => number {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
}

/** Takes runs from submission to merge while processes are killed or held up, and keeps its own account of what agents did. */
export class Trial {
  /** Each broken promise, in words. */
  readonly faults: string[] = [];
  readonly kills: Record<Victim, number> = { server: 0, runner: 0, both: 0 };
  readonly hangs = { freezes: 0, locks: 0, slowestReadMs: 0 };
  readonly totals = {
    runs: 0,
    calls: 0,
    lostCalls: 0,
    unrecordedUsd: 0,
    resumes: 0,
    killsMidRun: 0,
    landedInGroups: 0,
  };
  #unfinished = 0;
  readonly #written = new Map<AgentCall, string>();
  readonly #paid = new Set<AgentCall>();

  constructor(private readonly world: World) {
    const pay = (call: AgentCall) => call.spend({ costUsd: CALL_USD }).then(() => this.#paid.add(call));
    const write = async (call: AgentCall) => {
      const file = `${call.runId}-${call.role}-${call.nth}.txt`;
      await call.write(file, 'work\n');
      this.#written.set(call, file);
      await pay(call);
    };
    writeFiles(world.bin, { check: '#!/bin/sh\ntest -e README.md\n' });
    world.script = { implement: write, review: (call) => pay(call).then(() => call.approval()) };
  }

  /** A victim that is the server is started again. */
  async kill(victim: Victim, beforeStart = () => {}) {
    const { server } = this.world;
    this.kills[victim] += 1;
    if (this.#unfinished > 0) this.totals.killsMidRun += 1;
    if (victim !== 'runner') await server.kill();
    if (victim !== 'server') await killRunner(this.world);
    beforeStart();
    if (victim !== 'runner') await server.start();
  }

  /** The server has to notice. */
  async freezeRunner() {
    const pids = await runnersOf(this.world);
    for (const pid of pids) process.kill(pid, 'SIGSTOP');
    this.hangs.freezes += pids.length;
    const isOver = async () =>
      (await Promise.all(pids.map(processTable.find))).every((row) => row?.state !== 'stopped');
    await sleep(RETRY_MS);
    await until('the frozen runner to be dealt with', isOver, PATIENCE_MS);
  }

  /** Reads must answer meanwhile. */
  async lockDatabase(ms: number) {
    const release = holdDatabase(this.world);
    this.hangs.locks += 1;
    for (const end = performance.now() + ms; performance.now() < end; await sleep(RETRY_MS)) {
      const began = performance.now();
      await this.world.admin.trpc.runs.list.query({ limit: 20 });
      this.hangs.slowestReadMs = Math.max(this.hangs.slowestReadMs, Math.round(performance.now() - began));
    }
    release();
    if (this.hangs.slowestReadMs > SLOW_READ_MS)
      this.faults.push(`a read took ${this.hangs.slowestReadMs} ms under the lock`);
  }

  /** One run, as a client does it that repeats a request until it is answered. */
  async play(name: string, repo: Repository, merge: RunSettingsLayer['merge'] = {}) {
    const { runs } = this.world.admin.trpc;
    const request = { task: `Do job ${name}.`, repo: repo.path, requestId: name, settings: { ...SETTINGS, merge } };
    const submit = () => answered(() => runs.submit.mutate(request));
    const { id } = await submit();
    this.#unfinished += 1;
    const run = await this.#rested(id);
    this.#unfinished -= 1;
    if ((await submit()).id !== id) this.faults.push(`${id} was made twice`);
    this.#audit(run, repo);
  }

  /** Shuts the server down, after which nothing of the world may be alive. */
  async finish() {
    const { admin, server } = this.world;
    let known = 0;
    let cursor: string | undefined;
    do {
      const page = await admin.trpc.runs.list.query({ limit: 200, cursor });
      known += page.runs.length;
      cursor = page.nextCursor ?? undefined;
    } while (cursor);
    if (known !== this.totals.runs) this.faults.push(`${this.totals.runs} runs were accepted, and ${known} are known`);
    await admin.trpc.machine.shutdown.mutate({});
    await server.ended();
    await until('every process to end', async () => (await strays(this.world)).length === 0, 20_000).catch(async () =>
      this.faults.push(`still alive: ${(await strays(this.world)).join(', ')}`),
    );
  }

  /** A step that loses its runner three times asks an operator, who is played here. */
  async #rested(id: string): Promise<Run> {
    const handle = this.world.run(id);
    const isAtRest = async () => {
      const run = await answered(() => handle.get());
      return RESTING_STATES.includes(run.state) && run;
    };
    const run = await until(`${id} to rest`, isAtRest, PATIENCE_MS);
    if (run.state !== 'needs_operator' || !run.detail?.includes('runner process')) return run;
    this.totals.resumes += 1;
    await answered(() => handle.attempt('resume', { requestId: `${run.version}` }));
    return this.#rested(id);
  }

  #audit(run: Run, repo: Repository) {
    const calls = this.world.run(run.id).calls();
    const lost = run.steps.filter(({ exit }) => exit === 'lost');
    const ended = run.steps.filter(({ exit }) => exit !== 'lost');
    const paidUsd = calls.filter((call) => this.#paid.has(call)).length * CALL_USD;
    const unrecordedUsd = Math.max(0, paidUsd - (run.usage.usd ?? 0));
    const landed = repo.git('ls-tree', '--name-only', 'main').split('\n');
    const { strategy, push } = run.settings.merge;
    const base = push ? repo.git('ls-remote', 'origin', 'main').split('\t')[0] : 'main';
    const logOf = (...flags: string[]) => repo.git('log', '--format=%H', ...flags).split('\n');
    const promises = {
      [`ended ${run.state}: ${run.detail}`]: run.state === 'merged',
      'repeated a finished call': ended.map(({ role }) => role).join() === 'implement,review',
      'launched a step twice': calls.length <= run.steps.length,
      'lost a call with no runner killed': lost.length === 0 || this.kills.runner + this.kills.both > 0,
      'lost work': calls.every((call) => landed.includes(this.#written.get(call) ?? 'README.md')),
      'is merged as a commit that the base lacks': logOf(base).includes(run.landedAs ?? ''),
      'was not squashed exactly once':
        strategy === 'merge' || logOf(`--grep=${run.id}`, 'main').join() === run.landedAs,
      "lost a finished call's spend": ended.every(({ costUsd }) => costUsd === CALL_USD),
      'counted spend twice': (run.usage.usd ?? 0) <= calls.length * CALL_USD,
    };
    for (const [fault, kept] of Object.entries(promises)) if (!kept) this.faults.push(`${run.id} ${fault}`);
    this.totals.runs += 1;
    if (run.checks.some(({ group }) => group)) this.totals.landedInGroups += 1;
    this.totals.calls += calls.length;
    this.totals.lostCalls += lost.length;
    this.totals.unrecordedUsd += unrecordedUsd;
  }
}

/** Repeats a request while no server answers it. A refusal is an answer, unless it says to try again. */
async function answered<T>(request: () => Promise<T>): Promise<T> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await request();
    } catch (error) {
      const { data } = error as { data?: { httpStatus: number } };
      if ((data && data.httpStatus !== 503) || Date.now() > deadline) throw error;
      await sleep(RETRY_MS);
    }
  }
}

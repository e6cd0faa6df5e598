import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import type { AgentCall } from '../support/agent-call.ts';
import { BIN } from '../support/server-process.ts';
import { until } from '../support/until.ts';
import type { Config, World } from '../support/world.ts';
import type { Temporal } from './temporal.ts';

/** `countersign worker` as a child process, with a home of its own. */
export class WorkerProcess {
  output = '';
  readonly home: string;
  #child?: ChildProcess;

  constructor(
    private readonly world: World,
    readonly name: string,
    readonly token: string,
    private readonly flags: string[] = [],
  ) {
    this.home = join(world.folder, `machine-${name}`);
  }

  get env() {
    const { env, server } = this.world;
    return { ...env, COUNTERSIGN_HOME: this.home, COUNTERSIGN_URL: server.url, COUNTERSIGN_TOKEN: this.token };
  }

  get pid() {
    return this.#child?.pid;
  }

  get isRunning() {
    return this.#child?.exitCode === null && this.#child.signalCode === null;
  }

  async start() {
    this.output = '';
    this.#child = spawn(process.execPath, [BIN, 'worker', ...this.flags], { env: this.env, cwd: this.world.env.HOME });
    for (const stream of [this.#child.stdout, this.#child.stderr]) {
      stream.setEncoding('utf8').on('data', (text) => {
        this.output += text;
      });
    }
    await until(`the worker ${this.name}`, () => {
      if (!this.isRunning) throw new Error(`The worker ended at its start:\n${this.output}`);
      return this.output.includes('Agents:');
    });
    return this;
  }

  ran = (call: AgentCall) => call.cwd.startsWith(`${this.home}/`);
  worktree = (runId: string) => join(this.home, 'worker', 'worktrees', runId);
  signal = (name: NodeJS.Signals) => this.#child?.kill(name);

  /** Gives the exit code. */
  async ended() {
    if (this.isRunning) await once(this.#child, 'exit');
    return this.#child?.exitCode;
  }
}

/** The workers of one world. */
export class TestFleet {
  readonly workers: WorkerProcess[] = [];

  constructor(
    private readonly world: World,
    private readonly temporal: Temporal,
  ) {}

  /** Starts the server, and a worker for each name, with its flags. */
  async start(workers: Record<string, string[]>, config: Config = {}) {
    await this.world.start({ ...config, fleet: { address: this.temporal.address, ...config.fleet } });
    return Promise.all(Object.entries(workers).map(([name, flags]) => this.add(name, flags)));
  }

  async add(name: string, flags: string[] = []) {
    const worker = new WorkerProcess(this.world, name, (await this.world.member(name, 'worker')).token, flags);
    this.workers.push(worker);
    return worker.start();
  }

  /** The worker that a call ran on. */
  workerOf = (call: AgentCall) => this.workers.find((worker) => worker.ran(call));
  view = () => this.world.admin.trpc.workers.list.query();

  untilStatus(name: string, status: string) {
    const holds = async () => (await this.view()).workers.some((each) => each.name === name && each.status === status);
    return until(`${name} to be ${status}`, holds);
  }

  async close() {
    for (const worker of this.workers) worker.signal('SIGKILL');
    await Promise.all(this.workers.map((worker) => worker.ended()));
  }
}

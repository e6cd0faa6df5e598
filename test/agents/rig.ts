import type { Agent, NetworkSettings, Telemetry } from '@countersign/shared';
import { test as base } from 'vitest';
import type { AgentWork, StepKey, StepLimits, Work } from '../../apps/server/src/core/model/jobs.ts';
import type { AgentResult, StepResult } from '../../apps/server/src/core/model/results.ts';
import { workFor } from '../../apps/server/src/engines/testing/work.ts';
import type { Executor } from '../../apps/server/src/execution/executor.ts';
import { openLocalExecutor } from '../../apps/server/src/execution/local/executor.ts';
import { Home } from '../../apps/server/src/home.ts';
import { until, World } from '../support/index.ts';
import type { Files } from '../support/repository.ts';
import { type Cli, pinnedAgent } from './clis.ts';
import type { Step } from './model-server/script.ts';
import { ModelServer } from './model-server/server.ts';

const RUN = 'run-1';
const NO_LIMITS: StepLimits = {
  timeMs: null,
  wrapUpMs: null,
  idleMs: null,
  turnsPerCall: null,
  usdPerCall: null,
  callMs: null,
  usd: null,
  tokens: null,
};

/** One real CLI under the real runner, in a worktree, talking to a scripted model. */
export class Rig {
  readonly world = new World();
  readonly home = new Home(this.world.home);
  readonly worktree = this.home.worktree(RUN);
  readonly userHome = this.world.env.HOME as string;
  sandbox: 'auto' | 'off' = 'auto';
  network: NetworkSettings | undefined;
  model!: ModelServer;
  executor!: Executor;
  agent!: Agent;
  /** Of the latest step. */
  key: StepKey = { runId: RUN, stepId: '0' };
  live: Telemetry | undefined;
  transcript: string[] = [];
  private base = '';
  private head = '';
  private readonly results = new Map<string, StepResult>();

  /** `files` are in the repository's base commit. */
  async open(cli: Cli, files: Files = {}) {
    await this.world.open();
    this.model = await ModelServer.start();
    this.agent = pinnedAgent(cli, this.userHome, this.model.url);
    this.executor = await openLocalExecutor({
      home: this.home,
      env: this.world.env,
      log: console,
      observer: {
        activity: (_key, _index, entries) =>
          this.transcript.push(...entries.map(({ kind, text }) => `${kind}: ${text}`)),
        progress: (_key, { telemetry }) => {
          this.live = telemetry;
        },
        statusFile() {},
        finished: ({ stepId }, result) => this.results.set(stepId, result),
      },
    });
    this.base = this.world.repo.commit(files);
    this.head = this.base;
    await this.perform({ kind: 'prepare', include: [] });
  }

  /** Calls the agent, by default as a writer, while the model plays the steps. */
  async call(steps: Step[], more: Partial<AgentWork> = {}): Promise<AgentResult> {
    this.model.play(steps);
    this.transcript = [];
    const result = await this.perform(workFor(this.agent, { head: this.head, ...more }));
    if (result.kind !== 'agent') throw new Error(`The agent did not run: ${JSON.stringify(result)}`);
    if (result.failure) this.transcript.push(`${result.exit}: ${result.failure.message}`, result.failure.stderrTail);
    this.head = result.commit?.head ?? this.head;
    return result;
  }

  async close() {
    this.model?.close();
    await this.executor?.close();
    await this.world.close();
  }

  private async perform(work: Work): Promise<StepResult> {
    const key = { runId: RUN, stepId: String(Number(this.key.stepId) + 1) };
    this.key = key;
    const workplace = {
      repo: this.world.repo.path,
      branch: 'countersign/test',
      base: this.base,
      copy: [],
      setup: [],
      env: {},
      commandTimeoutMs: 60_000,
    };
    await this.executor.launch(
      { key, workplace, limits: NO_LIMITS, work },
      { passEnv: [], withheld: [], heartbeatMs: 250, sandbox: this.sandbox, network: this.network },
    );
    return until(`the end of step ${key.stepId}`, () => this.results.get(key.stepId), 100_000);
  }
}

export const test = base.extend<{ rig: Rig }>({
  rig: async ({ task }, use) => {
    const rig = new Rig();
    await use(rig);
    if (task.result?.state === 'fail') console.error(`The transcript of "${task.name}":\n${rig.transcript.join('\n')}`);
    await rig.close();
  },
});

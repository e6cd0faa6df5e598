import {
  type AgentView,
  assumedUsdOf,
  durationToMs,
  lacksCost,
  type MachineSettings,
  type SandboxProblem,
  type Telemetry,
  Tier,
} from '@countersign/shared';
import { LRUCache } from 'lru-cache';
import type { RunRecord } from '../core/model/run.ts';
import { batchLimitOf, evolveShared, type SharedFacts } from '../core/model/streams.ts';
import { isoTime, type Spend } from '../core/model/world.ts';
import { healthOf } from '../core/policy/agents/health.ts';
import { rounded } from '../core/policy/budget.ts';
import type { Snapshot } from '../core/scheduling/snapshot.ts';
import { agentFoldersOf } from '../engines/registry.ts';
import type { Surroundings } from '../execution/executor.ts';
import { agentVariablesOf, secretVariablesOf } from '../execution/secrets.ts';
import type { Config } from '../settings/load.ts';
import type { Commit, Store } from '../store/store.ts';
import type { ServerClock } from './server-clock.ts';
import { LiveSteps } from './steps/live-steps.ts';

type Day = Snapshot['today'] & { lacksCost: boolean };

function localMidnight(now: number, daysAhead: number): number {
  const date = new Date(now);
  return new Date(date.getFullYear(), date.getMonth(), date.getDate() + daysAhead).getTime();
}

/** Whether a run, or with null the test of an agent, can start nothing but Countersign's own scripts. */
export type ScriptedTest = (settings: MachineSettings, run: RunRecord | null) => boolean;

/** What all runs share: the settings, the shared facts, the state of the sandbox and what has been spent. */
export class Machine {
  readonly live = new LiveSteps();
  shared: SharedFacts;
  /** Kept up to date by `SandboxWatch`. */
  sandbox: { problem: SandboxProblem | null; usableSince: number } = { problem: null, usableSince: 0 };
  private day: Day = { usd: 0, assumedUsd: 0, lacksCost: false, endsAt: 0 };
  private readonly batches = new LRUCache<string, Spend>({ max: 1000 });

  constructor(
    private readonly store: Store,
    public config: Config,
    private readonly isScripted: ScriptedTest = () => false,
    readonly clock: Pick<ServerClock, 'now'> = { now: () => Date.now() },
  ) {
    this.shared = store.loadShared();
  }

  get settings(): MachineSettings {
    return this.config.machine;
  }

  /** For a step of this run, or with null for the test of an agent. */
  surroundingsOf(run: RunRecord | null): Surroundings {
    const { passEnv, heartbeat, expose, network, agents } = this.settings;
    const sandbox = this.sandbox.problem && this.isScripted(this.settings, run) ? 'off' : this.settings.sandbox;
    return {
      passEnv,
      sandbox,
      heartbeatMs: durationToMs(heartbeat),
      withheld: secretVariablesOf(this.settings),
      expose,
      network,
      agentFolders: agentFoldersOf(Object.values(agents)),
      agentVariables: agentVariablesOf(this.settings),
    };
  }

  /** Takes in what has just been committed. */
  applyCommit({ runs, sharedEvents, clockChangeMs }: Commit): void {
    if (clockChangeMs && this.sandbox.usableSince > 0) this.sandbox.usableSince += clockChangeMs;
    this.shared = sharedEvents.reduce<SharedFacts>(evolveShared, this.shared);
    for (const { run, events } of runs)
      for (const event of events)
        if (event.type === 'step_finished' && event.result.kind === 'agent') this.addCall(run, event.result.telemetry);
  }

  private addCall({ request: { batch = '' } }: RunRecord, call: Telemetry): void {
    const plusCall = ({ usd, assumedUsd }: Spend): Spend => ({
      usd: usd + (call.costUsd ?? 0),
      assumedUsd: assumedUsd + assumedUsdOf(call),
    });
    this.day = { ...this.day, ...plusCall(this.day), lacksCost: this.day.lacksCost || lacksCost(call) };
    const spent = this.batches.get(batch);
    if (spent) this.batches.set(batch, plusCall(spent));
  }

  /** The ledger is summed once a day, and `applyCommit` adds to that. */
  today(now: number): Day {
    const endsAt = localMidnight(now, 1);
    if (endsAt !== this.day.endsAt) {
      const { ledger } = this.store;
      const since = isoTime(localMidnight(now, 0));
      this.day = { endsAt, ...ledger.spentSince(since), lacksCost: ledger.lacksCostSince(since) };
    }
    return this.day;
  }

  /** With its live calls. The ledger is summed once for a batch, and `applyCommit` adds to that. */
  spentByBatch(name: string): Spend {
    const spent = this.batches.get(name) ?? this.store.ledger.spentByBatch(name);
    this.batches.set(name, spent);
    return this.live.addedTo(spent, name);
  }

  isBatchSpent(name: string | undefined): boolean {
    const limit = name === undefined ? null : batchLimitOf(this.shared, name);
    if (name === undefined || limit === null) return false;
    const { usd, assumedUsd } = this.spentByBatch(name);
    return rounded(usd + assumedUsd) >= limit;
  }

  agents(now: number, busy: Record<string, number>): AgentView[] {
    const { agents, tiers, adjudicators } = this.settings;
    return Object.values(agents).map(({ name, engine, model, effort, family, account, concurrency }) => {
      const { status, until, cause, message } = healthOf({ shared: this.shared, now }, name);
      return {
        name,
        status,
        until,
        cause,
        message,
        engine,
        family,
        account,
        model: model ?? null,
        effort: effort ?? null,
        tiers: Tier.options.filter((tier) => tiers[tier].includes(name)),
        adjudicator: (adjudicators ?? tiers.complex).includes(name),
        working: busy[name] ?? 0,
        concurrency: concurrency ?? null,
      };
    });
  }
}

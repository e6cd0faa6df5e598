import { type AgentView, durationToMs, type MachineSettings, Tier } from '@countersign/shared';
import type { StampedEvent } from '../core/model/events.ts';
import { type Health, isoTime, type World } from '../core/model/world.ts';
import { healthOf } from '../core/policy/health.ts';
import type { Surroundings } from '../execution/executor.ts';
import { secretVariablesOf } from '../execution/secrets.ts';
import type { Config } from '../settings/load.ts';
import type { Store } from '../store/store.ts';

function localMidnight(now: number, daysAhead: number): number {
  const date = new Date(now);
  return new Date(date.getFullYear(), date.getMonth(), date.getDate() + daysAhead).getTime();
}

/** What all runs share: the settings, each agent's health, the intake switch and the day's spend. */
export class Machine {
  health: Record<string, Health> = {};
  intakePaused = false;
  private today = { start: 0, usd: 0 };

  constructor(
    private readonly store: Store,
    public config: Config,
  ) {
    this.absorb(store.machineEvents());
  }

  get settings(): MachineSettings {
    return this.config.machine;
  }

  get surroundings(): Surroundings {
    const { passEnv, sandbox, heartbeat } = this.settings;
    return { passEnv, sandbox, heartbeatMs: durationToMs(heartbeat), withheld: secretVariablesOf(this.settings) };
  }

  /** Takes in events that have just been committed. */
  absorb(events: StampedEvent[]): void {
    for (const event of events) {
      if (event.type === 'intake') this.intakePaused = event.paused;
      if (event.type === 'step_finished' && event.result.kind === 'agent')
        this.today.usd += event.result.telemetry.costUsd ?? 0;
      if (event.type === 'agent_status') {
        const { status, until, cause, message, backoffMs } = event;
        this.health = { ...this.health, [event.agent]: { status, until, cause, message, backoffMs } };
      }
    }
  }

  spentToday(now: number): number {
    const start = localMidnight(now, 0);
    if (start !== this.today.start) this.today = { start, usd: this.store.ledger.spentSince(isoTime(start)) };
    return this.today.usd;
  }

  /** `unbooked` is spend that the ledger does not hold yet. */
  dailyLimit(now: number, unbooked: number): World['dailyLimit'] {
    const usd = this.settings.dailyUsd;
    return usd !== null && this.spentToday(now) + unbooked >= usd
      ? { usd, until: isoTime(localMidnight(now, 1)) }
      : null;
  }

  /** When the next cooldown ends. */
  nextRecovery(now: number): number {
    const ends = Object.values(this.health).map(({ until }) => (until === null ? 0 : Date.parse(until)));
    return Math.min(...ends.filter((end) => end > now));
  }

  agents(now: number, busy: Record<string, number>): AgentView[] {
    const { agents, tiers, adjudicators } = this.settings;
    return Object.values(agents).map(({ name, engine, model, effort, family, account, concurrency }) => {
      const { status, until, cause, message } = healthOf({ health: this.health, now }, name);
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
        adjudicator: adjudicators.includes(name),
        working: busy[name] ?? 0,
        concurrency: concurrency ?? null,
      };
    });
  }
}

import type { Agent } from '@countersign/shared';
import type { Logger } from 'pino';
import { agentRestored } from '../../core/policy/agents/health.ts';
import { commandOf } from '../../engines/registry.ts';
import { installationOf } from '../../execution/executables.ts';
import type { Fleet } from '../../execution/fleet/fleet.ts';
import type { Runtime } from '../runtime.ts';

const ROUND_MS = 2000;

/**
 * Puts an agent that was not installed back to work once there is a new installation of it, here or on a worker. Each
 * is tried once, so one that is found and cannot run does not fail and alert again and again.
 */
export class AgentWatch {
  /** By agent: the installations that were there at the last look. */
  private readonly known = new Map<string, string[]>();
  private timer: NodeJS.Timeout | undefined;
  private unwatch: (() => void) | undefined;

  constructor(
    private readonly runtime: Pick<Runtime, 'machine' | 'store' | 'dispatcher' | 'watch'>,
    private readonly places: { env: NodeJS.ProcessEnv; fleet: Pick<Fleet, 'workersWith'> | null },
    private readonly log: Logger,
  ) {}

  start(): void {
    // A restart may have brought another PATH, so a missing agent gets a try. In a fleet the workers' PATH counts.
    for (const agent of this.agents())
      if (!this.isMissing(agent) || this.places.fleet) this.known.set(agent.name, this.installationsOf(agent));
    this.unwatch = this.runtime.watch(() => this.lookIn(0));
    this.lookIn(0);
  }

  stop(): void {
    this.unwatch?.();
    clearTimeout(this.timer);
  }

  private agents(): Agent[] {
    return Object.values(this.runtime.machine.settings.agents);
  }

  private isMissing({ name }: Agent): boolean {
    const health = this.runtime.machine.shared.agent.get(name);
    return health?.status === 'unavailable' && health.cause === 'not_installed';
  }

  private installationsOf(agent: Agent): string[] {
    const { env, fleet } = this.places;
    const here = installationOf(commandOf(agent), agent.env?.PATH ?? env.PATH);
    return [...(here === null ? [] : [here]), ...(fleet?.workersWith(agent.name) ?? [])];
  }

  private lookIn(delayMs: number): void {
    if (this.agents().some((agent) => this.isMissing(agent)))
      this.timer ??= setTimeout(() => this.look(), delayMs).unref();
  }

  private look(): void {
    this.timer = undefined;
    const restore = (): void => {
      for (const agent of this.agents().filter((each) => this.isMissing(each))) {
        const found = this.installationsOf(agent);
        if (found.some((each) => !this.known.get(agent.name)?.includes(each)))
          this.runtime.dispatcher.record(agentRestored(agent.name, null));
        this.known.set(agent.name, found);
      }
    };
    this.runtime.store.writes
      .write(restore)
      .catch((error) => this.log.error({ err: error }, 'A missing agent could not be looked for; trying again'));
    this.lookIn(ROUND_MS);
  }
}

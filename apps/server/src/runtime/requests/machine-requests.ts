import {
  type AgentTest,
  type AgentView,
  type MachineAction,
  type Overview,
  sandboxInEffect,
} from '@countersign/shared';
import { Refusal } from '../../core/model/refusal.ts';
import { INTAKE, isIntakePaused, machineAction } from '../../core/model/streams.ts';
import { isoTime } from '../../core/model/world.ts';
import { agentToReset, type HealthWorld, healthAfterReset, healthAfterTest } from '../../core/policy/agents/health.ts';
import { liveCallsByAgent } from '../../core/scheduling/world.ts';
import { writeSetting } from '../../settings/edit.ts';
import { Locks } from '../../workspace/locks.ts';
import type { Runtime } from '../runtime.ts';

/** What operators ask of the machine and its agents, as opposed to a run. */
export class MachineRequests {
  private readonly locks = new Locks();

  constructor(
    private readonly runtime: Runtime,
    private readonly hasFleet: boolean,
  ) {}

  overview(): Overview {
    const { store, machine, runs } = this.runtime;
    const today = machine.today(machine.clock.now());
    const spent = machine.live.addedTo(today);
    const problem = sandboxInEffect(machine.surroundingsOf(null)) === 'off' ? null : machine.sandbox.problem;
    return {
      needsOperator: store.runs.countIn('needs_operator'),
      working: runs.working().length,
      slots: machine.settings.concurrency,
      queued: runs.groups.count('queued'),
      intakePaused: isIntakePaused(machine.shared),
      sandbox: machine.settings.sandbox,
      noSandbox: problem && { ...problem, mayTurnOff: sandboxInEffect(machine.settings) === 'auto' },
      troubles: this.runtime.troubles(),
      spentTodayUsd: spent.usd,
      spentTodayPartial: today.lacksCost || spent.assumedUsd > 0,
      assumedTodayUsd: spent.assumedUsd,
      dailyUsd: machine.settings.dailyUsd,
      agents: this.agents(),
    };
  }

  agentsInUse(): AgentView[] {
    const { machine, runs } = this.runtime;
    const layers = [machine.config.layer, ...runs.all().map(({ settings }) => settings)];
    const named = new Set(layers.flatMap(({ writers = [], review }) => [...writers, ...(review?.reviewers ?? [])]));
    return this.agents().filter(({ name, tiers, adjudicator }) => tiers.length > 0 || adjudicator || named.has(name));
  }

  resetAgent(name: string, by: string): AgentView {
    const world = this.healthWorld();
    const agent = agentToReset(world, name);
    this.runtime.dispatcher.record(...healthAfterReset(world, agent, by));
    return this.agents().find((each) => each.name === agent.name) ?? this.refuseUnknown(name);
  }

  async testAgent(name: string): Promise<AgentTest> {
    const { machine, dispatcher, store, env } = this.runtime;
    const { agents } = (await this.runtime.refreshConfig()).machine;
    const agent = Object.values(agents).find((each) => each.name === name) ?? this.refuseUnknown(name);
    const { makeTestCall } = await import('../../execution/test-call.ts');
    const startedAt = isoTime(machine.clock.now());
    const before = machine.shared.agent.get(name);
    const { test, call } = await makeTestCall(agent, machine.surroundingsOf(null), env);
    const record = (): void => {
      // What a run or an operator has recorded meanwhile is newer.
      if (!call || machine.shared.agent.get(name) !== before) return;
      dispatcher.record(
        ...healthAfterTest(this.healthWorld(), name, startedAt, call, { onEveryMachine: !this.hasFleet }),
      );
    };
    store.writes.inBackground(record, "The outcome of an agent's test could not be stored");
    return test;
  }

  pauseIntake(paused: boolean, by: string): Overview {
    const { machine, dispatcher } = this.runtime;
    if (paused !== isIntakePaused(machine.shared))
      dispatcher.record({ stream: 'switch', key: INTAKE, event: { type: 'intake', paused, by } });
    return this.overview();
  }

  /** Writes `sandbox: off` to config.yaml. The runs that asked for a sandbox go on. */
  async turnSandboxOff(by: string): Promise<Overview> {
    const file = this.runtime.home.config;
    await this.locks.exclusive(file, async () => {
      const { sandbox, network } = (await this.runtime.refreshConfig()).machine;
      if (network) throw new Refusal('conflict', `${file} has "network", which only the sandbox can enforce.`);
      if (sandbox === 'off') return;
      if (sandbox === 'required')
        throw new Refusal('conflict', `${file} says "sandbox: required". Only an edit of it changes that.`);
      await writeSetting(file, 'sandbox', 'off');
      this.recordAction('turn_sandbox_off', by);
      await this.runtime.refreshConfig();
    });
    return this.overview();
  }

  /** The action has been carried out, so its answer does not wait for the database. */
  recordAction(action: MachineAction, by: string, worker?: string): void {
    const { store, dispatcher } = this.runtime;
    const record = (): void => dispatcher.record(machineAction(action, by, worker));
    store.writes.inBackground(record, 'An action could not be put on the record', { action, by });
  }

  private agents(): AgentView[] {
    const { machine, runs } = this.runtime;
    return machine.agents(machine.clock.now(), liveCallsByAgent(runs.working()));
  }

  private healthWorld(): HealthWorld {
    const { shared, settings, clock } = this.runtime.machine;
    return { shared, roster: settings, now: clock.now() };
  }

  private refuseUnknown(name: string): never {
    const names = Object.keys(this.runtime.machine.settings.agents).join(', ') || 'none';
    throw new Refusal('not_found', `There is no agent "${name}". The agents are: ${names}.`);
  }
}

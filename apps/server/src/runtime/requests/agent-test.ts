import type { Agent, AgentTest } from '@countersign/shared';
import { isoTime } from '../../core/model/world.ts';
import { healthAfterTest } from '../../core/policy/agents/health.ts';
import type { Runtime } from '../runtime.ts';

/** Makes one small real call, and records what it shows of the agent's health. */
export async function testAgent(
  { machine, dispatcher, store }: Runtime,
  agent: Agent,
  { env, hasFleet }: { env: NodeJS.ProcessEnv; hasFleet: boolean },
): Promise<AgentTest> {
  const { probeAgent } = await import('../../execution/test-call.ts');
  const startedAt = isoTime(machine.clock.now());
  const before = machine.shared.agent.get(agent.name);
  const { test, call } = await probeAgent(agent, machine.surroundingsOf(null), env);
  const record = (): void => {
    const { shared, settings } = machine;
    // What a run or an operator has recorded meanwhile is newer.
    if (!call || shared.agent.get(agent.name) !== before) return;
    const world = { shared, roster: settings, now: machine.clock.now() };
    dispatcher.record(...healthAfterTest(world, agent.name, startedAt, call, { onEveryMachine: !hasFleet }));
  };
  store.writes.inBackground(record, "The outcome of an agent's test could not be stored");
  return test;
}

import type { AgentSettings } from '@countersign/shared';
import { engineOf } from '../../engines/registry.ts';
import { hostsInVariables } from '../../engines/vendor-hosts.ts';
import type { Variables } from '../environment.ts';

/**
 * What an agent may reach besides the machine's list: its vendor, the base URL that it is given, and its `hosts`. `env`
 * is what it gets of the server's environment with its own `env`, and must hold nothing of a run's.
 */
export function hostsOfAgent(agent: AgentSettings, env: Variables): string[] {
  const engine = engineOf(agent);
  const own = Object.entries(env).filter(([name]) => engine.ownsVariable(name) || agent.env?.[name] !== undefined);
  return [...new Set([...engine.hosts(env, agent), ...hostsInVariables(own), ...(agent.hosts ?? [])])];
}

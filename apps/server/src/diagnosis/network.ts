import type { Agent, Diagnosis, MachineSettings } from '@countersign/shared';
import { engineOf } from '../engines/registry.ts';
import { allowedVariables } from '../execution/environment.ts';
import { hostsOfAgent } from '../execution/network/agent-hosts.ts';
import { LOWEST_FORWARDED_PORT, listedLoopbackPorts, parseHostList } from '../execution/network/loopback.ts';
import { upstreamOf } from '../execution/network/upstream.ts';
import { fault, ok, warning } from './results.ts';

const PROXY_SCHEME = /^(https?|socks(4a?|5h?)?):$/;

function hostsOf(agent: Agent, { passEnv }: MachineSettings, env: NodeJS.ProcessEnv): string[] {
  const inherited = allowedVariables(env, { passEnv, withheld: [] }, (name) => engineOf(agent).ownsVariable(name));
  return hostsOfAgent(agent, { ...inherited, ...agent.env });
}

function diagnoseUpstream(env: NodeJS.ProcessEnv): Diagnosis[] {
  const { http, https } = upstreamOf(env);
  return [...new Set([https, http])].flatMap((address) => {
    if (address === null) return [];
    const url = URL.parse(address);
    return url && PROXY_SCHEME.test(url.protocol)
      ? ok('network', `What is allowed goes through your proxy at ${url.host}.`)
      : fault('network', 'Your proxy has no HTTP or SOCKS address.', 'Correct HTTPS_PROXY, HTTP_PROXY or ALL_PROXY.');
  });
}

/** Says what confined processes can reach behind the allow-list. It connects to nothing. */
export function diagnoseNetwork(machine: MachineSettings, env: NodeJS.ProcessEnv): Diagnosis[] {
  if (!machine.network) return [];
  const { allow, presets } = machine.network;
  const agents = Object.values(machine.agents).map((agent) => ({ agent, hosts: hostsOf(agent, machine, env) }));
  const listed = [...allow, ...presets.map((name) => `the preset ${name}`)];
  const reach = [
    `Every confined process reaches only: ${listed.join(', ') || 'nothing'}`,
    ...agents.flatMap(({ agent, hosts }) =>
      hosts.length > 0 ? `${agent.name} also reaches: ${hosts.join(', ')}` : [],
    ),
  ];
  const withoutVendor = agents.flatMap(({ agent, hosts }) => (hosts.length === 0 && !agent.hosts ? agent.name : []));
  const lowPorts = listedLoopbackPorts(parseHostList([...allow, ...agents.flatMap(({ hosts }) => hosts)]))
    .filter(({ port }) => port < LOWEST_FORWARDED_PORT)
    .map(({ host, port }) => `${host}:${port}`);
  const warn = (names: string[], detail: string, cure: string): Diagnosis[] =>
    names.length > 0 ? [warning('network', `${detail}: ${[...new Set(names)].join(', ')}`, cure)] : [];
  return [
    ok('network', reach.join('\n')),
    ...diagnoseUpstream(env),
    ...warn(withoutVendor, 'No vendor is known for', 'Give each its "hosts" in config.yaml, or [] if it needs none.'),
    ...warn(
      lowPorts,
      `A port below ${LOWEST_FORWARDED_PORT} cannot appear on the sandbox's loopback`,
      'Use a higher port, or reach it through the proxy by a listed name that resolves to this machine.',
    ),
  ];
}

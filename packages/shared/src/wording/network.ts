import type { RefusedHost } from '../views/network.ts';

const NAMED_HOSTS = 3;

export const REFUSED_HOSTS = 'Refused hosts';

export const ALLOWING_HOSTS =
  'To allow one, add it to the list in config.yaml. Allow only what you trust: an agent may have chosen the host.';

/** The proxy always learns the port. */
const triedWithoutProxy = (host: string): boolean => !/:\d+$/.test(host);

export const allowingLine = (hosts: string[]): string =>
  `network: { allow: [${hosts.map((host) => JSON.stringify(host)).join(', ')}] }`;

export const whoWasRefused = ({ agents, host }: RefusedHost): string =>
  `${agents.join(', ') || 'setup, a hook or a check'}${triedWithoutProxy(host) ? ', which must also use HTTPS_PROXY' : ''}`;

/** What was refused, and what would allow it. */
export function describeRefusedHosts(hosts: string[]): string {
  const named = hosts.slice(0, NAMED_HOSTS);
  const more = hosts.length > named.length ? ` and ${hosts.length - named.length} more` : '';
  const list = named.map((host) => `\`${host}\``).join(', ');
  const andProxy = named.some(triedWithoutProxy) ? ', and the program must use the proxy in HTTPS_PROXY' : '';
  return `The allow-list refused ${list}${more}. To allow that, config.yaml needs \`${allowingLine(named)}\`${andProxy}.`;
}

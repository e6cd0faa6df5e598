// Decides where one connection may go.
import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { BlockList, isIP } from 'node:net';
import { networkInterfaces } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { canonicalHost, type HostPattern, isAddress, isLoopbackHost, matchesHost } from '@countersign/shared';
import { addressesOf, listedLoopbackPorts, withoutBrackets } from '../loopback.ts';
import { type UpstreamProxy, upstreamFor } from '../upstream.ts';

export interface ProxyRules {
  allow: HostPattern[];
  upstream: UpstreamProxy;
}

export interface ProxyTarget {
  /** As `canonicalHost` gives it. */
  host: string;
  port: number;
  isTunnel: boolean;
}

export type Route =
  /** To these addresses only, so that a name cannot change its answer after it was judged. */
  | { is: 'direct'; addresses: [LookupAddress, ...LookupAddress[]] }
  | { is: 'upstream'; url: string }
  /** `entry` would allow it. */
  | { is: 'refused'; entry: string }
  | { is: 'unknown_name' };

/** Gives no address for a name that is not found. */
export type Resolver = (name: string) => Promise<string[]>;

/** Behind a proxy, a machine may have no name server that answers. */
const LOOKUP_BEHIND_PROXY_MS = 1000;

/** Loopback, the unspecified addresses that lead to it, and where clouds hand out a machine's credentials. */
const LOCAL_RANGES = '127.0.0.0/8 0.0.0.0/8 ::/127 169.254.0.0/16 fe80::/10 fd00:ec2::/32 100.100.100.200/32';

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 4 ? 'ipv4' : 'ipv6');

function isLocal(address: string): boolean {
  const local = new BlockList();
  for (const [start = '', bits] of LOCAL_RANGES.split(' ').map((range) => range.split('/')))
    local.addSubnet(start, Number(bits), familyOf(start));
  for (const own of Object.values(networkInterfaces()).flat())
    if (own) local.addAddress(own.address, familyOf(own.address));
  return local.check(address, familyOf(address));
}

const asHost = (address: string): string => canonicalHost(isIP(address) === 6 ? `[${address}]` : address) ?? address;

/** Such an address is reached only if it is listed itself, whatever name leads to it. */
function isListedAddress({ allow }: ProxyRules, address: string, port: number): boolean {
  const onLoopback = listedLoopbackPorts(allow).flatMap((listed) => (listed.port === port ? addressesOf(listed) : []));
  const host = asHost(address);
  return onLoopback.includes(withoutBrackets(host)) || allow.some((pattern) => matchesHost(pattern, host, port));
}

const systemResolver: Resolver = (name) =>
  lookup(name, { all: true }).then(
    (found) => found.map(({ address }) => address),
    () => [],
  );

async function addressesFor(host: string, port: number, resolve: Resolver, mustKnow: boolean): Promise<string[]> {
  if (isAddress(host)) return [withoutBrackets(host)];
  if (isLoopbackHost(host)) return addressesOf({ host: 'localhost', port });
  return mustKnow ? resolve(host) : Promise.race([resolve(host), sleep(LOOKUP_BEHIND_PROXY_MS, [])]);
}

/** A name that is not listed is never looked up, as the question alone would carry data out. */
export async function routeTo(rules: ProxyRules, target: ProxyTarget, resolve = systemResolver): Promise<Route> {
  const { host, port, isTunnel } = target;
  if (!isLoopbackHost(host) && !rules.allow.some((pattern) => matchesHost(pattern, host, port)))
    return { is: 'refused', entry: `${host}:${port}` };

  const url = upstreamFor(rules.upstream, host, port, isTunnel);
  const found = await addressesFor(host, port, resolve, url === null);
  const local = found.filter(isLocal);
  if (url !== null && local.length === 0) return { is: 'upstream', url };
  const [first, ...rest] = found
    .filter((address) => !local.includes(address) || isListedAddress(rules, address, port))
    .map((address) => ({ address, family: isIP(address) }));
  if (first) return { is: 'direct', addresses: [first, ...rest] };
  if (local[0] === undefined) return { is: 'unknown_name' };
  return { is: 'refused', entry: `${isLoopbackHost(host) ? host : asHost(local[0])}:${port}` };
}

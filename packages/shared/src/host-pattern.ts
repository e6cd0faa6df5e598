/** An entry of a list of hosts: `host`, `*.host`, or either with `:port`. */
export interface HostPattern {
  /** As `canonicalHost` gives it. */
  host: string;
  /** It stands for the names below `host`, and not for that itself. */
  isWildcard: boolean;
  /** Null for any. */
  port: number | null;
}

const MAX_HOST_CHARS = 253;
const MAX_PORT = 65_535;
const HOST = /^([\w-]+(\.[\w-]+)*|\[[\da-f:]+\])$/;
const IPV4_IN_IPV6 = /^\[::ffff:([\da-f]{1,4}):([\da-f]{1,4})\]$/;
const PATTERN = /^(\*\.)?([^\s/\\:@?#%*[\]]+|\[[\da-f:.]+\])(?::(\d{1,5}))?$/i;

/**
 * The one spelling of a name or an address: lower case, Punycode, no final dot, IPv4 in four decimal parts, even if it
 * came as `[::ffff:…]`, and IPv6 in brackets. Null if it is no host.
 */
export function canonicalHost(typed: string): string | null {
  const host = URL.parse(`http://${typed}/`)?.hostname.replace(/\.$/, '') ?? '';
  const [, high, low = ''] = IPV4_IN_IPV6.exec(host) ?? [];
  if (high) return canonicalHost(`0x${high}${low.padStart(4, '0')}`);
  return host.length <= MAX_HOST_CHARS && HOST.test(host) ? host : null;
}

export const isAddress = (host: string): boolean => /^(\[|[\d.]+$)/.test(host);

/** Whether a host is this machine by its spelling alone. */
export const isLoopbackHost = (host: string): boolean =>
  /^((.+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/.test(host);

export function parseHostPattern(text: string): HostPattern | null {
  const [, wildcard, typed = '', digits] = PATTERN.exec(text.trim()) ?? [];
  const host = canonicalHost(typed);
  const port = digits === undefined ? null : Number(digits);
  if (host === null || (wildcard && isAddress(host)) || port === 0 || (port ?? 0) > MAX_PORT) return null;
  return { host, isWildcard: wildcard !== undefined, port };
}

export function matchesHost(pattern: HostPattern, host: string, port: number): boolean {
  const isNamed = pattern.isWildcard ? host.endsWith(`.${pattern.host}`) : host === pattern.host;
  return isNamed && (pattern.port === null || pattern.port === port);
}

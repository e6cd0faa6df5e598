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
const PATTERN = /^(\*\.)?([^\s/\\:@?#%*[\]]+|\[[\da-f:.]+\])(?::(\d{1,5}))?$/i;

/**
 * The one spelling of a name or an address: lower case, Punycode, no final dot, IPv4 in four decimal parts and IPv6 in
 * brackets. Null if it is no host.
 */
export function canonicalHost(typed: string): string | null {
  const host = URL.parse(`http://${typed}/`)?.hostname.replace(/\.$/, '') ?? '';
  return host.length <= MAX_HOST_CHARS && HOST.test(host) ? host : null;
}

export const isAddress = (host: string): boolean => /^(\[|[\d.]+$)/.test(host);

/** Whether a host is this machine by its spelling alone. */
export const isLoopbackHost = (host: string): boolean => /^((.+\.)?localhost|127(\.\d+){3}|\[::1\])$/.test(host);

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

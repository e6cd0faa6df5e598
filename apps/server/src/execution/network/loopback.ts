// A confined process has a loopback of its own. The machine's listed ports appear on it, under the same numbers.
import { type HostPattern, isLoopbackHost, parseHostPattern } from '@countersign/shared';

/** No process in the sandbox has the right to listen on a lower one. */
export const LOWEST_FORWARDED_PORT = 1024;

const ONE_ADDRESS = /^(127[\d.]+|\[::1\])$/;

export interface LoopbackPort {
  /** `localhost`, or an address. */
  host: string;
  port: number;
}

export const parseHostList = (list: string[]): HostPattern[] => list.flatMap((text) => parseHostPattern(text) ?? []);

/** Programs take every name below `localhost` for that itself, and Linux so takes `0.0.0.0` and `[::]`. */
export function listedLoopbackPorts(patterns: HostPattern[]): LoopbackPort[] {
  return patterns.flatMap(({ host, port }) =>
    port !== null && isLoopbackHost(host) ? { host: ONE_ADDRESS.test(host) ? host : 'localhost', port } : [],
  );
}

export const withoutBrackets = (host: string): string => host.replace(/^\[|\]$/g, '');

export const addressesOf = ({ host }: LoopbackPort): string[] =>
  host === 'localhost' ? ['127.0.0.1', '::1'] : [withoutBrackets(host)];

// Connections that the allow-list stopped without the proxy hearing of them. Only a command's output tells of those.
import { canonicalHost, type HostPattern } from '@countersign/shared';
import { readIfPresent } from '../../workspace/layout.ts';
import { listedLoopbackPorts } from './loopback.ts';

/** How Node, Java, ssh and Go say that no name server could be reached. */
const NO_NAME_SERVER = [
  /getaddrinfo EAI_AGAIN ([\w.-]+)/g,
  /(?:UnknownHostException:|resolve hostname) ([\w.-]+): Temporary failure/g,
  /lookup ([\w.-]+) on \S+:53: (?:dial|read) udp/g,
];
const NOT_CONNECTED = /(?<!allow-list )refused|(failed to|could not|couldn't|can't) connect/i;
const LOOPBACK_PORT = /(?:localhost|127\.0\.0\.1|::1)\W{1,4}(?:port\W)?(\d{2,5})\b/g;
/** A row of /proc/net/tcp, whose state 0A is LISTEN. */
const LISTENING = /^\s*\d+: [\dA-F]+:([\dA-F]{4}) \S+ 0A /gm;

const captured = (text: string, pattern: RegExp): string[] => [...text.matchAll(pattern)].map(([, part = '']) => part);

const machinePorts = (): number[] =>
  ['tcp', 'tcp6']
    .flatMap((table) => captured(readIfPresent(`/proc/net/${table}`) ?? '', LISTENING))
    .map((hex) => Number.parseInt(hex, 16));

/**
 * `localhost:port` for each service of the machine that is not listed, and the bare name of each host that a program
 * tried to reach without the proxy.
 */
export function failedConnectionsIn(output: string, allow: HostPattern[]): string[] {
  const names = NO_NAME_SERVER.flatMap((pattern) => captured(output, pattern)).flatMap(
    (name) => canonicalHost(name) ?? [],
  );
  const tried = output
    .split('\n')
    .flatMap((line) => (NOT_CONNECTED.test(line) ? captured(line, LOOPBACK_PORT).map(Number) : []))
    .filter((port) => !listedLoopbackPorts(allow).some((listed) => listed.port === port));
  const services = tried.length > 0 ? machinePorts().filter((port) => tried.includes(port)) : [];
  return [...new Set([...names, ...services.map((port) => `localhost:${port}`)])];
}

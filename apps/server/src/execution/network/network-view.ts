// What one confined process sees of the network: a loopback of its own, and on it the bridge to the proxy.
import { existsSync, realpathSync } from 'node:fs';
import type { HostPattern } from '@countersign/shared';
import { builtProgram } from '../built-programs.ts';
import type { Variables } from '../environment.ts';
import { realPath } from '../sandbox/paths.ts';
import type { BridgePlan } from './bridge/main.ts';
import { addressesOf, LOWEST_FORWARDED_PORT, listedLoopbackPorts } from './loopback.ts';

export interface NetworkView {
  /** Bubblewrap's arguments, to follow its mounts. */
  options: string[];
  /** Programs that it must be shown. */
  programs: string[];
  /** The words that go before its command. */
  starter: string[];
}

/** Each sandbox has a /dev of its own, in which a mount point can be made whatever else is hidden. */
const SOCKET = '/dev/countersign/proxy.sock';
const BRIDGE = '/dev/countersign/bridge.mjs';
/** Above the ports that Linux hands out, so that no server of a test is given it. */
const FIRST_PROXY_PORT = 64_717;
const OWN_LOOPBACK = 'localhost,127.0.0.1,::1,0.0.0.0,127.0.0.0/8';

/** The shell waits until the bridge has closed its output, and then gives its place to the command. */
const START = '[ "$(/usr/bin/env -i "$1" "$2" "$3" </dev/null &)" = ready ] || exit 126; shift 3; exec "$@"';
/** What that shell calls itself, as when it cannot start the command. */
export const STARTER_NAME = 'countersign-sandbox';

/** These would look up any name for a process without a network, and a name can carry data out. */
const NAME_SERVICES = ['/run/systemd/resolve/io.systemd.Resolve', '/run/nscd/socket', '/run/avahi-daemon/socket'];

/** A loopback of its own, and no way out of it. */
export function closedNetwork(): NetworkView {
  const masks = NAME_SERVICES.filter(existsSync).flatMap((socket) => ['--ro-bind', '/dev/null', realPath(socket)]);
  return { options: ['--unshare-net', ...masks], programs: [], starter: [] };
}

function proxyVariables(port: number, env: Variables): Variables {
  const url = `http://127.0.0.1:${port}`;
  const forJava = [
    ...['http', 'https'].flatMap((scheme) => [`-D${scheme}.proxyHost=127.0.0.1`, `-D${scheme}.proxyPort=${port}`]),
    '-Daether.connector.http.useSystemProperties=true',
  ].join(' ');
  const usual = { http_proxy: url, https_proxy: url, all_proxy: url, no_proxy: OWN_LOOPBACK };
  return {
    ...usual,
    ...Object.fromEntries(Object.entries(usual).map(([name, value]) => [name.toUpperCase(), value])),
    // These tools read the usual variables only when told to, or not at all, or after a file of the user's.
    NODE_USE_ENV_PROXY: '1',
    npm_config_proxy: url,
    npm_config_https_proxy: url,
    YARN_HTTP_PROXY: url,
    YARN_HTTPS_PROXY: url,
    MAVEN_OPTS: `${env.MAVEN_OPTS ?? ''} ${forJava}`.trim(),
    GRADLE_OPTS: `${env.GRADLE_OPTS ?? ''} ${forJava}`.trim(),
  };
}

function bridgePlan(allow: HostPattern[]): BridgePlan {
  const ports = listedLoopbackPorts(allow).filter(({ port }) => port >= LOWEST_FORWARDED_PORT);
  const all = ports.flatMap((listed) =>
    addressesOf(listed).map((address) => ({ address, port: listed.port, target: `${listed.host}:${listed.port}` })),
  );
  const forwards = [...new Map(all.map((each) => [`${each.address} ${each.port}`, each])).values()];
  let proxyPort = FIRST_PROXY_PORT;
  while (forwards.some(({ port }) => port === proxyPort)) proxyPort--;
  return { socket: SOCKET, proxyPort, forwards };
}

/** `socket` is where the proxy for the hosts in `allow` listens, and `env` is the process's environment. */
export function proxiedNetwork(socket: string, allow: HostPattern[], env: Variables): NetworkView {
  const plan = bridgePlan(allow);
  // Bubblewrap's own complaint would pass for a check that fails.
  const bridge = realpathSync(builtProgram('bridge'));
  return {
    options: [
      ...closedNetwork().options,
      ...['--ro-bind', socket, SOCKET, '--ro-bind', bridge, BRIDGE],
      ...Object.entries(proxyVariables(plan.proxyPort, env)).flatMap((variable) => ['--setenv', ...variable]),
    ],
    programs: [process.execPath],
    starter: ['/bin/sh', '-c', START, STARTER_NAME, process.execPath, BRIDGE, JSON.stringify(plan)],
  };
}

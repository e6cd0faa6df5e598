import { closeSync, mkdirSync, openSync, rmSync } from 'node:fs';
import { createServer, type Server } from 'node:net';
import { join } from 'node:path';
import {
  type HostPattern,
  MAX_ENTRY_CHARS,
  MAX_REFUSED_HOSTS,
  matchesHost,
  type NetworkSettings,
  parseHostPattern,
} from '@countersign/shared';
import { clip, describeRefusedHosts } from '@countersign/shared/wording';
import type { Variables } from '../environment.ts';
import { failedConnectionsIn } from './failed-connections.ts';
import { parseHostList } from './loopback.ts';
import { type NetworkView, proxiedNetwork } from './network-view.ts';
import { allowedHosts } from './presets.ts';
import type { ProxyRules } from './proxy/routes.ts';
import { ProxyProcess } from './proxy-process.ts';
import { upstreamOf } from './upstream.ts';

/** In a step's folder, which no confined process sees. So none can use a socket that is meant for another. */
export const SOCKETS_FOLDER = 'network';

/** What one agent has besides the machine's list. Nothing in it may come from a run or a repository. */
export interface AgentNetwork {
  hosts: string[];
  /** Its setting `env`, which may name an upstream proxy of its own. */
  env: Variables;
}

export interface StepNetworkParts {
  settings: NetworkSettings;
  stepFolder: string;
  /** The server's environment. */
  env: NodeJS.ProcessEnv;
  scrub(text: string): string;
  notice(text: string): void;
}

interface Listener {
  socket: string;
  server: Server;
  proxy: ProxyProcess;
}

/** The way out for the confined processes of one step. It lives in the runner, and so outlasts the server. */
export class StepNetwork {
  private readonly refused = new Set<string>();
  private readonly watches = new Set<Set<string>>();
  /** By their rules. */
  private readonly listeners = new Map<string, Listener>();
  private readonly ignored: HostPattern[];
  private folderDescriptor: number | undefined;

  constructor(private readonly parts: StepNetworkParts) {
    this.ignored = parseHostList(parts.settings.ignore);
  }

  get refusedHosts(): string[] {
    return [...this.refused];
  }

  private get folder(): string {
    return join(this.parts.stepFolder, SOCKETS_FOLDER);
  }

  /** For a process with this environment. */
  viewFor(env: Variables, agent?: AgentNetwork): NetworkView {
    const allow = parseHostList([...allowedHosts(this.parts.settings), ...(agent?.hosts ?? [])]);
    const rules = { allow, upstream: upstreamOf(this.parts.env, agent?.env ?? {}) };
    const key = JSON.stringify(rules);
    const listener = this.listeners.get(key) ?? this.listen(rules);
    this.listeners.set(key, listener);
    return proxiedNetwork(listener.socket, allow, env);
  }

  /** For a connection that Countersign would make for a run. One that is not listed counts as refused. */
  admits(host: string, port: number): boolean {
    const isListed = parseHostList(allowedHosts(this.parts.settings)).some((each) => matchesHost(each, host, port));
    if (!isListed) this.recordRefusal(`${host}:${port}`);
    return isListed;
  }

  /** The function that this returns gives the hosts which were refused in between, and those that `output` tells of. */
  watchRefusals(): (output?: string) => string[] {
    const hosts = new Set<string>();
    this.watches.add(hosts);
    return (output = '') => {
      const allow = parseHostList(allowedHosts(this.parts.settings));
      for (const entry of failedConnectionsIn(output, allow)) this.recordRefusal(entry);
      this.watches.delete(hosts);
      return [...hosts];
    };
  }

  close(): void {
    for (const { server, proxy } of this.listeners.values()) {
      server.close();
      proxy.end();
    }
    if (this.folderDescriptor === undefined) return;
    closeSync(this.folderDescriptor);
    try {
      rmSync(this.folder, { recursive: true, force: true });
    } catch (error) {
      process.emitWarning(error as Error);
    }
  }

  private listen(rules: ProxyRules): Listener {
    const { env, notice } = this.parts;
    const proxy = new ProxyProcess(rules, env, {
      refused: (entry) => this.recordRefusal(entry),
      failed: (why) => notice(`The allow-list's proxy failed, and starts again with the next connection: ${why}`),
    });
    const name = `${this.listeners.size}.sock`;
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    this.folderDescriptor ??= openSync(this.folder, 'r');
    const server = createServer({ pauseOnConnect: true }, (socket) => proxy.serve(socket));
    server.on('error', ({ message }) => notice(`The allow-list's socket failed: ${message}`));
    // The folder is named by its descriptor, since a socket's path may have only 108 bytes.
    server.listen(`/proc/self/fd/${this.folderDescriptor}/${name}`);
    if (!server.listening) throw new Error(`The allow-list's socket could not be made in ${this.folder}.`);
    return { socket: join(this.folder, name), server, proxy };
  }

  private recordRefusal(entry: string): void {
    const { scrub, notice } = this.parts;
    const { host: name = '', port } = parseHostPattern(entry) ?? {};
    if (this.ignored.some((pattern) => matchesHost(pattern, name, port ?? pattern.port ?? 0))) return;
    const host = clip(scrub(entry), MAX_ENTRY_CHARS);
    if (!this.refused.has(host) && this.refused.size < MAX_REFUSED_HOSTS) notice(describeRefusedHosts([host]));
    for (const hosts of [this.refused, ...this.watches]) if (hosts.size < MAX_REFUSED_HOSTS) hosts.add(host);
  }
}

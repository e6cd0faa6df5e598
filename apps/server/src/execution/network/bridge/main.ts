// Runs inside the sandbox, beside a confined process: `node bridge.js <plan>`. It offers the proxy's unix socket as a
// port, and forwards the machine's listed ports through that. It enforces nothing, so it need not be trusted.
import { once } from 'node:events';
import { closeSync, openSync, writeSync } from 'node:fs';
import { request } from 'node:http';
import { connect, createServer, type Socket } from 'node:net';

export interface BridgePlan {
  socket: string;
  proxyPort: number;
  /** `target` is what the proxy is asked for. */
  forwards: { address: string; port: number; target: string }[];
}

const plan: BridgePlan = JSON.parse(process.argv[2] ?? '');
const toProxy = (): Socket => connect({ path: plan.socket, allowHalfOpen: true });

function join(client: Socket, proxy: Socket): void {
  client.on('close', () => proxy.destroySoon());
  proxy.on('error', () => client.destroy());
  client.pipe(proxy).pipe(client);
}

function tunnel(client: Socket, target: string): void {
  request({ method: 'CONNECT', path: target, createConnection: toProxy })
    .on('connect', ({ statusCode }, proxy, head) => {
      proxy.unshift(head);
      if (statusCode === 200 && !client.destroyed) return join(client, proxy);
      for (const socket of [client, proxy]) socket.destroy();
    })
    .on('error', () => client.destroy())
    .end();
}

async function listen(address: string, port: number, serve: (client: Socket) => void): Promise<void> {
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    client.on('error', () => client.destroy());
    serve(client);
  });
  await once(server.listen(port, address), 'listening').catch((error: NodeJS.ErrnoException) => {
    const lacksIpv6 = address === '::1' && ['EADDRNOTAVAIL', 'EAFNOSUPPORT'].includes(error.code ?? '');
    if (!lacksIpv6) throw error;
  });
}

// It must outlast a script's `pkill node` or `kill 0`, and a stopped CLI's last requests. It ends with the sandbox.
process.title = 'network-bridge';
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => {});

await listen('127.0.0.1', plan.proxyPort, (client) => join(client, toProxy()));
for (const { address, port, target } of plan.forwards) await listen(address, port, (client) => tunnel(client, target));
writeSync(1, 'ready');
closeSync(1);
// Or the next socket would get that number, which Node takes for its output.
openSync('/dev/null', 'w');

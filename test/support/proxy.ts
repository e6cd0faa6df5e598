import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';

/** A proxy on loopback that notes each request and passes none on: it refuses tunnels, and answers the rest itself. */
export async function openProxy() {
  const requests: string[] = [];
  const note = ({ method, url, headers }: IncomingMessage) =>
    requests.push([method, url, headers['proxy-authorization']].join(' ').trim());
  const server = createServer((request, response) => note(request) && response.end('proxied'));
  server.on('connect', (request, socket) => note(request) && socket.end('HTTP/1.1 403 Forbidden\r\n\r\n'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { address: `127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}

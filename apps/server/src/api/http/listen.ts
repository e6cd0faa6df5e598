import type { AddressInfo } from 'node:net';
import type { FastifyInstance } from 'fastify';
import { listensEverywhere } from '../../access/site.ts';
import { Refusal } from '../../core/model/refusal.ts';

const LAST_REQUESTS_MS = 2000;

/** Gives the URL at which this machine reaches the server. */
export async function listen(app: FastifyInstance, host: string, port: number): Promise<string> {
  try {
    await app.listen({ host, port });
  } catch (error) {
    throw explain(error, host, port);
  }
  const name = listensEverywhere(host) ? '127.0.0.1' : host;
  return `http://${name.includes(':') ? `[${name}]` : name}:${(app.server.address() as AddressInfo).port}`;
}

function explain(error: unknown, host: string, port: number): unknown {
  const anotherPort = 'Choose another with --port or server.port; 0 picks a free one.';
  switch ((error as NodeJS.ErrnoException).code) {
    case 'EADDRINUSE':
      return new Refusal('conflict', `Port ${port} on ${host} is in use. ${anotherPort}`);
    case 'EACCES':
      return new Refusal('invalid', `This user may not listen on port ${port}. ${anotherPort}`);
    case 'EADDRNOTAVAIL':
    case 'ENOTFOUND':
    case 'EAI_AGAIN':
      return new Refusal('invalid', `${host} is no address of this machine. Check --host or server.host.`);
    default:
      return error;
  }
}

/** Lets requests under way finish, but no client hold the server open. */
export async function stopListening(app: FastifyInstance): Promise<void> {
  for (const socket of app.websocketServer.clients) socket.terminate();
  const sweep = setInterval(() => app.server.closeIdleConnections(), 20);
  const deadline = setTimeout(() => app.server.closeAllConnections(), LAST_REQUESTS_MS);
  try {
    await app.close();
  } finally {
    clearInterval(sweep);
    clearTimeout(deadline);
  }
}

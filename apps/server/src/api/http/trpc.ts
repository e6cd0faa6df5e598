import type { TRPCError } from '@trpc/server';
import { fastifyTRPCPlugin } from '@trpc/server/adapters/fastify';
import { getWSConnectionHandler } from '@trpc/server/adapters/ws';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Logger } from 'pino';
import type { WebSocketServer } from 'ws';
import { Refusal } from '../../core/model/refusal.ts';
import { excessOfJsonText } from '../../settings/json-limits.ts';
import type { Context, Services } from '../context.ts';
import { logIfOurFault, refuseExcess } from '../errors.ts';
import { TRAFFIC_LIMITS } from '../limits.ts';
import { Connection } from '../live/connection.ts';
import { appRouter } from '../router.ts';
import { requestContext } from './request-context.ts';

/** Frequent enough for a proxy's usual idle timeout, and patient enough for a phone's network. */
const KEEP_ALIVE = { enabled: true, pingMs: 25_000, pongWaitMs: TRAFFIC_LIMITS.pongWaitMs };

/** Serves the router at /trpc, over HTTP and over the websocket. */
export async function serveTrpc(app: FastifyInstance, services: Services, log: Logger): Promise<void> {
  const options = {
    router: appRouter,
    maxBatchSize: TRAFFIC_LIMITS.callsPerBatch,
    onError: ({ error, path }: { error: TRPCError; path: string | undefined }) => logIfOurFault(log, error, path),
  };
  const createContext = ({ req, res }: { req: FastifyRequest; res: FastifyReply }): Context =>
    requestContext(services, req, res);
  app.addHook('preHandler', async ({ body }) => refuseExcess(typeof body === 'string' ? excessOfJsonText(body) : null));
  app.addHook('onSend', asText);
  await app.register(fastifyTRPCPlugin, { prefix: '/trpc', trpcOptions: { ...options, createContext } });

  // Every socket adds a listener, and the number of sockets is limited elsewhere.
  services.keyring.setMaxListeners(0);
  const preHandler = async (): Promise<void> => refuseWhenFull(app.websocketServer);
  app.get('/trpc', { websocket: true, preHandler }, (socket, { raw, caller, credential }) => {
    const connection = new Connection(services.loads.of(caller), socket);
    const dropIfUnfit = (): void => {
      if (services.keyring.identify(credential)) connection.dropIfBehind();
      else socket.terminate();
    };
    services.keyring.on('withdrawn', dropIfUnfit);
    socket.on('close', () => services.keyring.off('withdrawn', dropIfUnfit));
    // The keep-alive makes every client speak now and then, so this also ends a session that has expired.
    socket.on('message', dropIfUnfit);
    getWSConnectionHandler({
      ...options,
      wss: app.websocketServer,
      keepAlive: KEEP_ALIVE,
      experimental_encoder: { encode: (data) => JSON.stringify(data), decode: parseMessage },
      createContext: (): Context => ({ ...services, caller, connection, calls: connection }),
    })(socket, raw);
  });
}

/** tRPC answers with a stream, which would be compressed however short it is. A client that asked for a stream still gets one. */
async function asText(_request: FastifyRequest, reply: FastifyReply, payload: unknown): Promise<unknown> {
  if (!(payload instanceof Response) || payload.headers.has('transfer-encoding')) return payload;
  reply.code(payload.status).headers(Object.fromEntries(payload.headers));
  return payload.text();
}

/** The limits hold for a batch as a whole. A single call is checked further on, where its refusal can name its id. */
function parseMessage(text: unknown): unknown {
  if (typeof text !== 'string') throw new Refusal('invalid', 'Send JSON as text frames.');
  const message: unknown = JSON.parse(text);
  if (Array.isArray(message) && message.length > 1) refuseExcess(excessOfJsonText(text));
  return message;
}

function refuseWhenFull({ clients }: WebSocketServer): void {
  if (clients.size < TRAFFIC_LIMITS.sockets) return;
  throw new Refusal(
    'too_many',
    `The server already has ${TRAFFIC_LIMITS.sockets} sockets open. Close some dashboards or clients.`,
  );
}

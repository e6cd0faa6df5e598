import { INPUT_LIMITS } from '@countersign/shared';
import compress from '@fastify/compress';
import websocket from '@fastify/websocket';
import fastify, { type FastifyInstance } from 'fastify';
import type { Logger } from 'pino';
import { requireRole } from '../../access/roles.ts';
import { type Site, siteCheck } from '../../access/site.ts';
import type { Services } from '../context.ts';
import { Authenticator } from './authenticator.ts';
import { serveDashboard } from './dashboard.ts';
import { failureHandler, noSuchRoute } from './failures.ts';
import { SECURITY_HEADERS } from './headers.ts';
import { acceptJson } from './json-body.ts';
import { serveMetrics } from './metrics.ts';
import { serveDownloads, serveRest } from './rest.ts';
import { serveSession } from './session.ts';
import { serveTrpc } from './trpc.ts';
import { serveWorkers } from './worker-api.ts';

interface AppOptions {
  services: Services;
  site: Site;
  /** The folder of the built dashboard. */
  dashboard: string;
  log: Logger;
}

/** Below this, a reply is sent sooner than it is compressed. */
const COMPRESS_FROM_BYTES = 16 << 10;

/** zod does the validating. Without a compiler of ours, fastify would load its own at every start. */
function noJsonSchemas(): never {
  throw new Error('Routes take zod schemas, not JSON schemas.');
}

/** Everything that the one port serves. */
export async function buildApp({ services, site, dashboard, log }: AppOptions): Promise<FastifyInstance> {
  const onFailure = failureHandler(log);
  const app = fastify({
    bodyLimit: INPUT_LIMITS.requestBytes,
    requestTimeout: 60_000,
    // A tRPC batch names all its procedures in one path segment.
    routerOptions: { maxParamLength: 5000, ignoreTrailingSlash: true },
    frameworkErrors: onFailure,
    schemaController: { compilersFactory: { buildValidator: noJsonSchemas, buildSerializer: noJsonSchemas } },
  });
  app.setErrorHandler(onFailure);
  // Registered first, so that it closes the socket when our own hooks refuse a websocket upgrade.
  await app.register(websocket, { options: { maxPayload: INPUT_LIMITS.requestBytes } });
  guardSite(app, site);
  if (log.isLevelEnabled('debug')) logRequests(app, log);
  await app.register(compress, {
    encodings: ['gzip'],
    threshold: COMPRESS_FROM_BYTES,
    zlibOptions: { level: 3 },
    globalDecompression: false,
  });
  acceptJson(app);

  const authenticator = new Authenticator(services.keyring, log);
  app.get('/healthz', () => ({ status: 'ok' }));
  serveSession(app, authenticator, services);
  await serveDashboard(app, dashboard);
  await app.register(async (guarded) => {
    authenticator.guard(guarded);
    serveRest(guarded, services);
    await guarded.register(async (scope) => {
      scope.addHook('onRequest', async ({ caller }) => requireRole(caller, 'viewer'));
      serveDownloads(scope, services);
      serveMetrics(scope, services.plane);
    });
    guarded.all('/api/*', noSuchRoute);
    await guarded.register(async (scope) => serveTrpc(scope, services, log));
  });
  await app.register(async (scope) => {
    authenticator.guard(scope, 'workers');
    serveWorkers(scope, services.plane.fleet);
  });
  return app;
}

function guardSite(app: FastifyInstance, site: Site): void {
  const check = siteCheck(site);
  app.addHook('onRequest', ({ headers, socket }, reply, done) => {
    reply.headers(SECURITY_HEADERS);
    check({ host: headers.host, origin: headers.origin, localAddress: socket.localAddress });
    done();
  });
}

/** Headers, queries and bodies stay out of the log: any of them may hold a secret. */
function logRequests(app: FastifyInstance, log: Logger): void {
  app.addHook('onResponse', ({ method, url }, { statusCode, elapsedTime }, done) => {
    log.debug({ method, path: url.split('?')[0], status: statusCode, ms: Math.round(elapsedTime) }, 'request');
    done();
  });
}

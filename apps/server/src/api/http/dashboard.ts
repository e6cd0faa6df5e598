import { existsSync } from 'node:fs';
import { join, sep } from 'node:path';
import staticFiles from '@fastify/static';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { noSuchRoute } from './failures.ts';

const NOT_BUILT = 'The dashboard is not built. Run `npm run build`, then reload. The API works without it.\n';

/** Serves the built files, and the page itself for every address that the dashboard routes on its own. */
export async function serveDashboard(app: FastifyInstance, folder: string): Promise<void> {
  const assets = join(folder, 'assets', sep);
  await app.register(staticFiles, {
    root: folder,
    index: false,
    cacheControl: false,
    suppressWarning: true,
    // An asset's name holds the hash of its content.
    setHeaders: (reply, file) =>
      reply.header('cache-control', file.startsWith(assets) ? 'public, max-age=31536000, immutable' : 'no-cache'),
  });

  const sendPage = (reply: FastifyReply): FastifyReply =>
    existsSync(join(folder, 'index.html'))
      ? reply.sendFile('index.html')
      : reply.code(503).type('text/plain').send(NOT_BUILT);

  app.get('/', (_request, reply) => sendPage(reply));
  app.setNotFoundHandler((request, reply) => {
    const isPage = ['GET', 'HEAD'].includes(request.method) && !request.url.startsWith('/assets/');
    return isPage ? sendPage(reply) : noSuchRoute(request);
  });
}

import type { FastifyInstance } from 'fastify';
import { Refusal } from '../../core/model/refusal.ts';
import type { Fleet } from '../../execution/fleet/fleet.ts';
import { REQUESTS, Ticket, WORKER_API, type WorkerRoute } from '../../execution/fleet/protocol.ts';
import { parseInput } from './parse.ts';

/** Room for a page of a transcript, or for a result with the longest answer that a runner reads. */
const BODY_BYTES = 32 << 20;

const orEmpty = async (work: Promise<unknown>): Promise<unknown> => (await work) ?? {};

/** The routes that workers call. They are no part of the public API: both ends are of one version. */
export function serveWorkers(scope: FastifyInstance, fleet: Fleet | null): void {
  if (!fleet) {
    scope.post(`${WORKER_API}/*`, () => {
      throw new Refusal(
        'conflict',
        'This server has no fleet. Add the key "fleet" to its config.yaml, and restart it.',
      );
    });
    return;
  }
  const { workerApi } = fleet;
  for (const route of Object.keys(REQUESTS) as WorkerRoute[]) {
    // A bundle is compressed already, and the rest is mostly small.
    scope.post(`${WORKER_API}/${route}`, { bodyLimit: BODY_BYTES, compress: false }, ({ caller, body }) =>
      orEmpty(Reflect.apply(workerApi[route], workerApi, [caller.name, parseInput(REQUESTS[route], body)])),
    );
  }
  scope.addContentTypeParser('application/x-git-bundle', (_request, _stream, done) => done(null));
  scope.post(`${WORKER_API}/upload`, ({ caller, query, body, raw }) => {
    if (body !== undefined) throw new Refusal('invalid', 'Send the bundle as application/x-git-bundle.');
    return orEmpty(workerApi.upload(caller.name, parseInput(Ticket, query), raw));
  });
  scope.addHook('preClose', async () => fleet.endLongPolls());
}

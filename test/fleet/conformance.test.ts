// The executors' suite, with the server's half and a worker in this process, and Temporal and HTTP between them.

import { FleetSettings } from '@countersign/shared';
import fastify from 'fastify';
import pino from 'pino';
import { failureHandler } from '../../apps/server/src/api/http/failures.ts';
import { acceptJson } from '../../apps/server/src/api/http/json-body.ts';
import { serveWorkers } from '../../apps/server/src/api/http/worker-api.ts';
import { openFleetExecutor } from '../../apps/server/src/execution/fleet/control/executor.ts';
import { runWorker } from '../../apps/server/src/execution/fleet/worker/worker.ts';
import { Home } from '../../apps/server/src/home.ts';
import { openDatabase } from '../../apps/server/src/store/database.ts';
import { WriteQueue } from '../../apps/server/src/store/write-queue.ts';
import { conformsToExecutor } from '../executor/conformance.ts';
import { until } from '../support/until.ts';
import { sharedTemporal } from './fixtures.ts';
import { freePort } from './temporal.ts';

const temporal = sharedTemporal();
const log = pino({ level: 'error' });
const script = { name: 'script', engine: 'command' as const, family: 'test', account: 'script', command: ['/bin/sh'] };

/** By the home of their rig. A worker stays while its rig lets go of one executor and opens the next. */
const workers = new Map<string, { port: number; end(): Promise<void> }>();

function startWorker(home: Home, env: NodeJS.ProcessEnv, port: number) {
  const ending = new AbortController();
  const working = runWorker({
    home,
    env,
    log,
    server: { url: `http://127.0.0.1:${port}`, token: 'made-up' },
    slots: 64,
    only: null,
    own: { home, settings: undefined },
    signal: ending.signal,
    tell() {},
    ready() {},
  });
  const end = () => {
    ending.abort();
    return working;
  };
  workers.set(home.root, { port, end });
}

conformsToExecutor(async ({ home, env, observer, atEnd }) => {
  const settings = FleetSettings.parse({ address: temporal.address, lostAfter: '20s' });
  const control = new Home(`${home.root}-control`);
  const database = openDatabase(control);
  const agents = () => ({ script });
  const fleet = await openFleetExecutor({
    home: control,
    env,
    observer,
    log,
    database,
    writes: new WriteQueue(log),
    settings,
    agents,
  });

  const app = fastify({ forceCloseConnections: true });
  app.setErrorHandler(failureHandler(log));
  app.decorateRequest('caller', { getter: () => ({ name: 'only', role: 'worker' }) });
  acceptJson(app);
  serveWorkers(app, fleet);
  const port = workers.get(home.root)?.port ?? (await freePort());
  await app.listen({ host: '127.0.0.1', port });
  if (!workers.has(home.root)) {
    startWorker(home, env, port);
    atEnd(() => workers.get(home.root).end());
    await until('the worker', () => fleet.view().workers.length > 0);
  }

  const close = fleet.close.bind(fleet);
  return Object.assign(fleet, { close: () => app.close().then(close).finally(database.close) });
});

// Fills a home that has a fleet, and freezes it while its steps are on a worker.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { Temporal } from '../fleet/temporal.ts';
import { TestFleet } from '../fleet/test-fleet.ts';
import { never, until } from '../support/until.ts';
import { World } from '../support/world.ts';
import { ONE_LENS, startFinishingCalls } from './finishing-calls.ts';
import { DILIGENT, TITLES, type WorkerRequest } from './frozen.ts';
import { Snapshot } from './snapshot.ts';

/** Listens in place of the dead server, and keeps what a worker sends to end its steps. */
async function recordWorkerRequests(url: string) {
  const requests: WorkerRequest[] = [];
  const server = createServer(async (request, response) => {
    const path = request.url ?? '';
    const body = await buffer(request);
    if (!/\/(report|upload|hand-in)\b/.test(path)) return response.writeHead(503).end();
    requests.push({ path, contentType: request.headers['content-type'] ?? '', body: body.toString('latin1') });
    // Left unanswered, so that the worker goes on holding the result.
    if (path.endsWith('/hand-in')) return;
    const report = path.endsWith('/report') && JSON.parse(body.toString());
    response.end(JSON.stringify(report ? { stored: report.offset + report.entries.length } : {}));
  });
  await once(server.listen(Number(new URL(url).port), '127.0.0.1'), 'listening');
  return { requests, close: () => server.close().closeAllConnections() };
}

/** Leaves the run's worktree in the middle of a merge, which only the fleet's own state records. */
async function startConflict(world: World) {
  const run = await world.submit(
    { title: TITLES.conflict, settings: { review: ONE_LENS } },
    { implement: (call) => call.write('README.md', 'mine\n'), resolve_conflict: never },
  );
  const { head } = await run.reach('ready');
  world.repo.commit({ 'README.md': 'theirs\n' });
  await run.act('merge', { head });
  await run.call('resolve_conflict');
}

export async function freezeFleet(folder: string) {
  const temporal = new Temporal();
  const world = await new World('off').open();
  const fleet = new TestFleet(world, temporal);
  let recorder: Awaited<ReturnType<typeof recordWorkerRequests>> | undefined;
  try {
    await temporal.start();
    world.script = DILIGENT;
    await fleet.start({ busy: ['--slots', '8'], drained: [] }, { concurrency: 8 });
    await world.admin.trpc.workers.drain.mutate({ name: 'drained' });
    await startConflict(world);
    await (await world.submit({ title: 'at rest: ready', settings: { review: ONE_LENS } })).reach('ready');
    const { runIds, finish } = await startFinishingCalls(world);

    const snapshot = new Snapshot(world, folder);
    await snapshot.killServer();
    recorder = await recordWorkerRequests(world.server.url);
    const { requests } = recorder;
    finish();
    await until('the results', () => requests.filter(({ path }) => path.endsWith('/hand-in')).length === runIds.length);
    snapshot.save();
    snapshot.write(snapshot.files.workerRequests, JSON.stringify(requests));
  } finally {
    await fleet.close();
    recorder?.close();
    await temporal.stop();
    await world.close();
  }
}

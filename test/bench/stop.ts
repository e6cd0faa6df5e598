// From a stop request to the death of the agent, which is seen as the closing of a socket that it holds.
import { once } from 'node:events';
import { createServer } from 'node:net';
import type { World } from '../support/world.ts';
import { withBareServer } from './bare.ts';
import { alternate, commandAgent, type Figure, rosterOf, timed } from './figures.ts';

export async function measureStop(world: World): Promise<Figure[]> {
  const lifeline = createServer((socket) => socket.resume()).listen(0, '127.0.0.1');
  await once(lifeline, 'listening');
  const agent = ['bash', '-c', `exec 3<>/dev/tcp/127.0.0.1/${lifeline.address().port}; exec sleep 600`];
  await world.start(rosterOf(commandAgent(...agent)));

  async function timeToDeath(start, stop) {
    const connected = once(lifeline, 'connection');
    const started = await start();
    const [socket] = await connected;
    let reply: Promise<unknown>;
    const elapsed = await timed(() => {
      reply = stop(started);
      return once(socket, 'close');
    });
    await reply;
    return elapsed;
  }
  async function ours() {
    const submitted = world.submit();
    const elapsed = await timeToDeath(
      () => submitted,
      ({ id }) => world.admin.rest('POST', `/runs/${id}/stop`, {}),
    );
    await (await submitted).reach('stopped');
    return elapsed;
  }

  const figures = await withBareServer(['signal', 0, 0, ...agent], ({ port }) => {
    const post = (path) => () =>
      fetch(`http://127.0.0.1:${port}${path}`, { method: 'POST', body: '{}' }).then((reply) => reply.json());
    return alternate(30, ours, () => timeToDeath(post('/start'), post('/stop')));
  });
  lifeline.close();
  return [{ name: 'Stop, from request to a dead process', unit: 'ms', ...figures, target: 5 }];
}

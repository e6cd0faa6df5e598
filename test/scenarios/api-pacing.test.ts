import { once } from 'node:events';
import { get } from 'node:http';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect } from 'vitest';
import { TRAFFIC_LIMITS } from '../../apps/server/src/api/limits.ts';
import { test } from '../support/bare-api.ts';
import { until } from '../support/index.ts';
import { ADMIN_TOKEN } from '../support/world.ts';

const INPUT = { id: 'run-1', step: 'step' };
const asks = (count: number) =>
  JSON.stringify(
    Array.from({ length: count }, (_, id) => ({ id, method: 'query', params: { path: 'runs.brief', input: INPUT } })),
  );

/** Answers every request for a brief with one of this size, and counts those that were begun and are at work. */
function serveBriefs(api, bytes: number) {
  const counts = { begun: 0, atWork: 0, mostAtWork: 0 };
  const brief = 'x'.repeat(bytes);
  api.log.brief = async () => {
    counts.begun += 1;
    counts.mostAtWork = Math.max(counts.mostAtWork, ++counts.atWork);
    await nextTurn();
    counts.atWork -= 1;
    return brief;
  };
  return counts;
}

const channelsOf = (api) => api.services.loads.of({ name: 'admin' }).channels;

test('a socket that reads gets every reply, from a few calls at a time', async ({ api }) => {
  const counts = serveBriefs(api, 100_000);
  const socket = await api.admin.connect();
  let replies = 0;
  socket.on('message', (frame) => {
    replies += Number(JSON.parse(String(frame)).result.data.brief.length === 100_000);
  });
  for (let n = 0; n < 2; n++) socket.send(asks(100));
  await until('every reply', () => replies === 200);
  expect(counts.mostAtWork).toBe(TRAFFIC_LIMITS.callsAtOnce);
});

test('a socket that reads nothing is dropped, and the rest of its calls are never begun', async ({ api }) => {
  const counts = serveBriefs(api, 4 << 20);
  const socket = await api.admin.connect();
  socket.pause();
  socket.send(asks(100));
  await until('the drop', () => counts.begun > 0 && channelsOf(api).size === 0);
  expect((await api.admin.rest('GET', '/me')).status).toBe(200);
  expect(counts.begun).toBeLessThan(20);
});

test('a batch over HTTP is answered up to a size, and its other calls are refused', async ({ api }) => {
  const counts = serveBriefs(api, 6 << 20);
  const input = encodeURIComponent(JSON.stringify({ ...Array(100).fill(INPUT) }));
  const replies = await (await api.admin.fetch(`/trpc/${Array(100).fill('runs.brief')}?batch=1&input=${input}`)).json();
  expect(replies.filter(({ result }) => result)).toHaveLength(3);
  expect(replies.at(-1).error).toMatchObject({
    data: { httpStatus: 429 },
    message: expect.stringMatching(/by itself/),
  });
  expect(counts.begun).toBeLessThan(20);
});

test("one token's unread replies are bounded over all its requests", async ({ api }) => {
  serveBriefs(api, 12 << 20);
  const options = { headers: { authorization: `Bearer ${ADMIN_TOKEN}` }, agent: false };
  const requests = Array.from({ length: 4 }, () => get(`${api.url}/api/v1/runs/run-1/brief?step=step`, options));
  await Promise.all(
    requests.map((request) =>
      once(
        request.on('error', () => {}),
        'response',
      ),
    ),
  );
  expect(channelsOf(api).size).toBe(3);
  for (const request of requests) request.destroy();
  await until('the requests to be forgotten', () => channelsOf(api).size === 0);
});

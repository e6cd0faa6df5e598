import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect } from 'vitest';
import { TRAFFIC_LIMITS } from '../../apps/server/src/api/limits.ts';
import { test } from '../support/bare-api.ts';
import type { Listener } from '../support/client.ts';
import { until } from '../support/index.ts';

const range = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, n) => from + n);
const seqs = (listener: Listener) => listener.stored.map(({ seq }) => seq);
const hears = (listener: Listener, seq: number) => until(`event ${seq}`, () => listener.stored.at(-1)?.seq === seq);
const activity = (text: string, runId = 'run-1') =>
  ({ type: 'activity', runId, stepId: 'step', index: 0, kind: 'text', text, at: '' }) as const;

describe('events.live', () => {
  test('replays many pages while more is written, with no gap or repeat', async ({ api }) => {
    for (let n = 0; n < 2600; n++) api.log.append();
    const joining = Promise.all(['0', '1100', '2600'].map((lastEventId) => api.admin.listen({ lastEventId })));
    for (let n = 0; n < 1000; n++) await nextTurn().then(() => api.log.append());
    for (const [index, listener] of (await joining).entries()) {
      await hears(listener, 3600);
      expect(seqs(listener)).toEqual(range([1, 1101, 2601][index], 3600));
      expect(listener.lastEventId).toBe('3600');
    }
  });

  test('from now gives a cursor at once, which unstored events leave where it is', async ({ api }) => {
    api.log.append();
    const listener = await api.admin.listen();
    await until('a cursor', () => listener.lastEventId === '1');
    api.log.announce(activity('Reading'));
    await until('the activity', () => listener.events.length === 1);
    expect([listener.events[0].type, listener.lastEventId]).toEqual(['activity', '1']);
  });

  test('keeps to one run when asked', async ({ api }) => {
    for (const runId of ['run-1', 'run-2']) api.log.append({ runId });
    const listener = await api.admin.listen({ runId: 'run-2', lastEventId: '0' });
    api.log.announce(activity('Elsewhere'));
    for (const runId of ['run-1', 'run-2']) api.log.append({ runId });
    await hears(listener, 4);
    expect(listener.events).toMatchObject([{ seq: 2 }, { seq: 4 }]);
  });

  test('goes on from the present when the cursor is ahead of the log, as after a restore', async ({ api }) => {
    const listener = await api.admin.listen({ lastEventId: '900' });
    api.log.append();
    await hears(listener, 1);
    expect(listener.lastEventId).toBe('1');
  });

  test('sends the first event after quiet by itself, and a burst as one batch', async ({ api }) => {
    const listener = await api.admin.listen({ lastEventId: '0' });
    for (let n = 0; n < 100; n++) api.log.append();
    await hears(listener, 100);
    expect(listener.batches.map((batch) => batch.length)).toEqual([1, 99]);
  });

  test('names a cursor that is no seq', async ({ api }) => {
    expect((await api.admin.listen({ lastEventId: 'yesterday' })).error?.message).toMatch(/lastEventId.*seq/);
  });
});

describe('a client that stops reading', () => {
  test('is dropped, holds nobody up, and loses no stored event', async ({ api }) => {
    const [stuck, healthy] = [await api.admin.listen({ lastEventId: '0' }), await api.admin.listen()];
    stuck.socket.pause();
    const count = (TRAFFIC_LIMITS.unreadBytes >> 20) * 4;
    for (let seq = 1; seq <= count; seq++) {
      api.log.announce(activity('x'.repeat(1 << 20)));
      api.log.append();
      await hears(healthy, seq);
    }
    stuck.socket.resume();
    await until('the drop to show', () => stuck.closed);
    const back = await api.admin.listen({ lastEventId: stuck.lastEventId ?? '0' });
    await hears(back, count);
    expect([...seqs(stuck), ...seqs(back)]).toEqual(range(1, count));
  });

  test('only pauses a replay, however long the log', async ({ api }) => {
    const count = 12_000;
    for (let n = 0; n < count; n++) api.log.append({ detail: 'x'.repeat(2000) });
    const listener = await api.admin.listen({ lastEventId: '0' });
    listener.socket.pause();
    for (let n = 0; n < 50; n++) await api.admin.rest('GET', '/me');
    listener.socket.resume();
    await hears(listener, count);
    expect(seqs(listener)).toEqual(range(1, count));
  });
});

test('views.live starts with the overview, and reads it once a batch for all clients', async ({ api }) => {
  const clients = await Promise.all(range(1, 5).map(() => api.admin.subscribe('views.live')));
  await until('the first batches', () => clients.every(({ batches }) => batches.length === 1));
  expect(clients[0].batches[0]).toMatchObject({ runs: [], heartbeats: [], overview: { slots: 4 } });
  const before = api.log.overviews;
  api.log.announce(activity('No view shows this'));
  for (let n = 0; n < 50; n++) api.log.append();
  await until('two more batches', () => clients.every(({ batches }) => batches.length === 3));
  expect(api.log.overviews - before).toBe(2);
});

test('a watcher that fails ends its subscriptions, and never the commit that it watched', async ({ api }) => {
  const client = await api.admin.subscribe('views.live');
  api.log.overview = () => {
    throw new Error('The view broke');
  };
  expect(() => api.log.append()).not.toThrow();
  expect((await until('the error', () => client.error)).message).toContain('The view broke');
});

describe('limits', () => {
  test('on sockets refuse the next one, until one closes', async ({ api }) => {
    const sockets = await Promise.all(range(1, TRAFFIC_LIMITS.sockets).map(() => api.admin.connect()));
    await expect(api.admin.connect()).rejects.toThrow('429');
    sockets[0].close();
    await until('room for another', () => api.admin.connect().catch(() => false));
  });

  test("on one socket's subscriptions refuse the next one", async ({ api }) => {
    const client = await api.admin.subscribe('views.live');
    for (const id of range(2, TRAFFIC_LIMITS.subscriptionsPerSocket + 1)) {
      client.socket.send(JSON.stringify({ id, method: 'subscription', params: { path: 'views.live' } }));
    }
    expect((await until('a refusal', () => client.error)).data.code).toBe('TOO_MANY_REQUESTS');
    expect(client.batches).toHaveLength(TRAFFIC_LIMITS.subscriptionsPerSocket);
  });
});

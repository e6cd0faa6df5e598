import type { StoredEvent } from '@countersign/shared';
import { expect, test } from 'vitest';
import { isoTime } from '../model/world.ts';
import { outagesOf } from './outages.ts';

const status = (at: number, cause: string | null, until: number | null = null): StoredEvent =>
  ({
    type: 'agent_status',
    agent: 'junior',
    at: isoTime(at),
    status: cause === null ? 'ready' : until === null ? 'unavailable' : 'cooling_down',
    cause,
    until: until && isoTime(until),
  }) as StoredEvent;

test('outages of one cause are summed, each to its stated end or to a reset before that', () => {
  const events = [status(10, 'quota', 20), status(110, 'quota', 120), status(130, 'quota', 900), status(135, null)];
  expect(outagesOf(events, { from: 100, to: 200 }, 200)).toMatchObject([
    { times: 2, from: isoTime(110), durationMs: 15, lasts: false, command: null },
  ]);
});

test('an outage from before the period counts while it lasts, and one from after it does not', () => {
  expect(outagesOf([status(10, 'auth')], { from: 100, to: 200 }, 300)).toMatchObject([
    { durationMs: 290, lasts: true, until: null, command: 'countersign agents reset junior' },
  ]);
  expect(outagesOf([status(250, 'auth')], { from: 100, to: 200 }, 300)).toEqual([]);
});

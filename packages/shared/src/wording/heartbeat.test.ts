import { expect, test } from 'vitest';
import { heartbeatWarning } from './heartbeat.ts';

const beat = { agent: 'junior', everyMs: 5000, idleMs: 0, idleLimitMs: 600_000, retrying: null };

test.each([
  ['an agent at work', {}, 4000, null],
  ['a silent agent', { idleMs: 118_000 }, 2000, 'Quiet for 2m; the call ends in 8m'],
  ['a silent agent with no limit', { idleMs: 120_000, idleLimitMs: null }, 0, 'Quiet for 2m'],
  ['a silent check', { agent: null, idleMs: 120_000 }, 0, null],
  ['a frozen runner', { idleMs: 120_000 }, 16_000, 'No heartbeat for 16s: its runner is not answering'],
])('the warning about %s', (_, fields, ageMs, warning) =>
  expect(heartbeatWarning({ ...beat, ...fields }, ageMs)).toBe(warning),
);

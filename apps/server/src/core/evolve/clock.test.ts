import { expect, test } from 'vitest';
import { whileImplementing } from '../../../../../test/support/decisions.ts';
import { byPresentClock } from '../model/steps.ts';
import { isoTime } from '../model/world.ts';
import { evolve } from './evolve.ts';

test('a clock that is set forward moves what delays count from, and leaves history as it was', () => {
  const [before, byMs] = [whileImplementing(), 3_600_000];
  const { steps, updatedAt } = evolve(before, [{ type: 'clock_set', byMs, at: isoTime(byMs) }]);
  const [ended, live] = steps;
  expect([byPresentClock(ended), live.startedAt]).toEqual([byMs, isoTime(byMs)]);
  expect([ended.endedAt, updatedAt]).toEqual([isoTime(0), before.updatedAt]);
});

import { expect, test } from 'vitest';
import { ServerClock } from './server-clock.ts';

const HOUR = 3_600_000;
const START = Date.UTC(2030, 0, 1);

test.for([
  { what: 'time passes', wall: HOUR, running: HOUR, sinceBoot: HOUR, change: 0 },
  { what: 'the machine sleeps', wall: HOUR, running: 0, sinceBoot: HOUR, change: 0 },
  { what: 'the clock is set back', wall: 50 - HOUR, running: 50, sinceBoot: 0, change: -HOUR },
  { what: 'the clock is set forward', wall: 50 + HOUR, running: 50, sinceBoot: 50, change: HOUR },
  { what: 'it is set back during a sleep', wall: HOUR, running: 0, sinceBoot: 3 * HOUR, change: -2 * HOUR },
])('when $what, the server goes by the time that has passed until it follows', ({ change, ...passed }) => {
  let at = { wall: 0, running: 0, sinceBoot: 0 };
  const clock = new ServerClock({
    wall: () => START + at.wall,
    running: () => at.running,
    sinceBoot: () => at.sinceBoot,
  });
  at = passed;
  expect([clock.now(), clock.unfollowedChange()]).toEqual([START + passed.wall - change, change]);
  clock.follow(change);
  expect([clock.now(), clock.unfollowedChange(), clock.totalChangeMs]).toEqual([START + passed.wall, 0, change]);
});

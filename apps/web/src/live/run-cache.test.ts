import { expect, test } from 'vitest';
import { EMPTY_RUN_CACHE, withHeartbeats, withRuns } from './run-cache.ts';

const run = (version, liveSteps = ['a', 'b']) => ({ id: 'r', version, liveSteps });
const heartbeat = (stepId, ageMs = 0) => ({ runId: 'r', stepId, ageMs });
const liveSteps = (cache) => cache.heartbeats.get('r').map(({ stepId }) => stepId);

test('a list that arrives late does not undo a live change', () => {
  const cache = withRuns(EMPTY_RUN_CACHE, [run(3), run(2)]);
  expect(cache.runs.get('r').version).toBe(3);
  expect(withRuns(cache, [run(1)])).toBe(cache);
});

test("a step's heartbeat replaces its last one, and goes when the step ends", () => {
  const cache = withHeartbeats(
    withRuns(EMPTY_RUN_CACHE, [run(1)]),
    [heartbeat('a'), heartbeat('a'), heartbeat('b')],
    0,
  );
  expect(liveSteps(withRuns(cache, [run(3)]))).toEqual(['a', 'b']);
  expect(liveSteps(withRuns(cache, [run(3, ['b', 'c'])]))).toEqual(['b']);
});

test('a heartbeat that was old when the page loaded keeps its age', () =>
  expect(withHeartbeats(EMPTY_RUN_CACHE, [heartbeat('a', 40_000)], 100_000).heartbeats.get('r')[0].madeAt).toBe(
    60_000,
  ));

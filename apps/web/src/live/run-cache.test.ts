import { expect, test } from 'vitest';
import { EMPTY_RUN_CACHE, withHeartbeats, withRuns } from './run-cache.ts';

const at = (second) => `2027-01-01T10:00:0${second}.000Z`;
const run = (version, fields = {}) => ({
  id: 'r',
  version,
  stage: 'review',
  workingSince: at(0),
  updatedAt: at(version),
  usage: { calls: 1 },
  ...fields,
});
const heartbeat = (stepId, second) => ({ runId: 'r', stepId, at: at(second) });
const liveSteps = (cache) => cache.heartbeats.get('r').map(({ stepId }) => stepId);

test('a list that arrives late does not undo a live change', () => {
  const cache = withRuns(EMPTY_RUN_CACHE, [run(3), run(2)]);
  expect(cache.runs.get('r').version).toBe(3);
  expect(withRuns(cache, [run(1)])).toBe(cache);
});

test("a step's heartbeat replaces its last one, and goes when a call ends", () => {
  const cache = withHeartbeats(
    withRuns(EMPTY_RUN_CACHE, [run(1)]),
    [heartbeat('a', 1), heartbeat('a', 2), heartbeat('b', 4)],
    0,
  );
  expect(liveSteps(withRuns(cache, [run(3)]))).toEqual(['a', 'b']);
  expect(liveSteps(withRuns(cache, [run(3, { usage: { calls: 2 } })]))).toEqual(['b']);
});

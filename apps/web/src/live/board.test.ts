import { expect, test } from 'vitest';
import { EMPTY_BOARD, withHeartbeats, withRuns } from './board.ts';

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
const beat = (stepId, second) => ({ runId: 'r', stepId, at: at(second) });
const liveSteps = (board) => board.beats.get('r').map(({ stepId }) => stepId);

test('a list that arrives late does not undo a live change', () => {
  const board = withRuns(EMPTY_BOARD, [run(3), run(2)]);
  expect(board.runs.get('r').version).toBe(3);
  expect(withRuns(board, [run(1)])).toBe(board);
});

test("a step's heartbeat replaces its last one, and goes when a call ends", () => {
  const board = withHeartbeats(withRuns(EMPTY_BOARD, [run(1)]), [beat('a', 1), beat('a', 2), beat('b', 4)], 0);
  expect(liveSteps(withRuns(board, [run(3)]))).toEqual(['a', 'b']);
  expect(liveSteps(withRuns(board, [run(3, { usage: { calls: 2 } })]))).toEqual(['b']);
});

import { expect, test } from 'vitest';
import { isoTime } from '../model/world.ts';
import { timesInWorktree } from './worktree-times.ts';

test("a setup's wait for another run's install is its own time, and a late record of a commit is not", () => {
  const times = { startedAt: isoTime(0), endedAt: isoTime(600_000), result: { durationMs: 1000 } };
  const steps = ['prepare', 'verify', 'commit'].map((kind) => ({ order: { kind }, ...times }));
  expect(timesInWorktree({ steps }).map(({ to }) => to)).toEqual([600_000, 61_000]);
});

import { expect, test } from 'vitest';
import type { BatchRest } from '../model/streams.ts';
import { isNews } from './batches.ts';

const rest = (changes: Partial<BatchRest> = {}): BatchRest =>
  ({ runs: 3, calls: 9, asking: ['a', 'b'], ...changes }) as BatchRest;

test.for<[string, Partial<BatchRest>, boolean]>([
  ['merges alone', {}, false],
  ['a question that was rejected', { asking: ['a'] }, false],
  ['a new question in place of the old ones', { asking: ['c'] }, true],
  ['more work by agents', { calls: 10 }, true],
  ['another run', { runs: 4 }, true],
])('whether a batch is news again after %s', ([, changes, expected]) => {
  expect(isNews(rest(changes), rest())).toBe(expected);
});

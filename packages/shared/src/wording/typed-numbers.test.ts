import { expect, test } from 'vitest';
import { readNumber } from './typed-numbers.ts';

test.each([
  ['2', 2],
  ['2.50', 2.5],
  ['2,50', 2.5],
  ['2,', 2],
  [' $3 ', 3],
  ['1,000,000', 1e6],
  ['1.234,5', 1234.5],
  ['1.1k', 1100],
])('%s is read as %d', (typed, value) => expect(readNumber(typed)).toEqual({ value }));

test.each(['', '1e30', 'Infinity', '0x10', '1,000', '1,2,3'])('"%s" is not guessed at', (typed) =>
  expect(readNumber(typed).problem).toBeDefined(),
);

test('a count has no fraction, so its comma groups digits', () => {
  expect(readNumber('1,000', { whole: true })).toEqual({ value: 1000 });
  expect(readNumber('2,5', { whole: true })).toEqual({ problem: 'must be a whole number.' });
});

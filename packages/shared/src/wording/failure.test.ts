import { expect, test } from 'vitest';
import { failureLine, firstFailureAndEnd } from './failure.ts';

test.for([
  'not ok 3 - rounds',
  ' FAIL  src/total.test.ts > rounds',
  '--- FAIL: TestTotal (0.00s)',
  '  ✖ rounds (2ms)',
  'E   assert 1 == 2',
  "src/total.ts(4,3): error TS2322: Type 'string' is not a number.",
  'error[E0308]: mismatched types',
  'TypeError: total is not a function',
])('%s is a failure', (line) => {
  expect(failureLine(['ok 1 - handles an error', '0 failed', line, 'Done.'])).toBe(2);
});

test('a failed test comes before an error that a passing one logged', () => {
  expect(failureLine(['Error: expected, and caught', 'not ok 2'])).toBe(1);
});

test('an excerpt holds the first failure and the end, or else just the end', () => {
  const passes = Array.from({ length: 50 }, (_, n) => `ok ${n}`);
  expect(firstFailureAndEnd([...passes, 'not ok', ...passes].join('\n'), 8).split('\n')).toEqual([
    ...['ok 48', 'ok 49', 'not ok', '[45 more lines]'],
    ...passes.slice(-5),
  ]);
  expect(firstFailureAndEnd(passes.join('\n'), 8).split('\n')).toEqual(passes.slice(-8));
});

import { expect, test } from 'vitest';
import { failureExcerpt } from './failure-excerpt.ts';

const many = (line: string) => Array.from({ length: 2000 }, (_, n) => line.replace('#', String(n))).join('\n');

test.each([
  ['TAP', 'ok # - reports an error', 'not ok 7 - sums\n  ---\n  actual: 0'],
  ['Node', '✔ FAILED is a state # (1ms)', '✖ sums (2ms)\n  0 !== 7'],
  ['Jest', 'PASS src/a#.test.js', 'FAIL src/sum.test.js\n  ● sums\n\n    Received: 0'],
  ['Mocha', '    ✓ case #', '  1) sums:\n     0 is not 7'],
  ['pytest', 'a.py::test_error_# PASSED [ 1%]', '____ test_sum ____\n\n>   assert total == 7\nE   assert 0 == 7'],
  ['Go', '--- PASS: Test# (0.00s)', '    sum_test.go:9: got 0\n--- FAIL: TestSum (0.00s)'],
  ['Cargo', 'test case_# ... ok', "---- sum stdout ----\nthread 'sum' panicked at src/lib.rs:4:5:\n  left: 0"],
  ['Maven', '[INFO] Tests run: #, Failures: 0, Errors: 0', '[ERROR] SumTest.sums <<< FAILURE!\n  but was: <0>'],
  ['Gradle', 'ATest > case#() PASSED', 'SumTest > sums() FAILED\n    at SumTest.java:9'],
  ['.NET', '  Passed Case# [1 ms]', '  Failed Sums [3 ms]\n  Actual: 0'],
  ['tsc among logged errors', 'Error: retry #', "src/sum.ts(3,1): error TS2322: Type 'string' is not a number."],
  ['an unknown tool', 'step # is done', 'the sum failed: 0'],
])('the failure of %s is found among thousands of other lines', (_, other, failure) => {
  const excerpt = failureExcerpt([many(other), failure, many(other), 'The sum of it'].join('\n'), 4000);
  expect(excerpt).toContain(failure);
  expect(excerpt).toMatch(/^\[\d+ lines left out\]$.*The sum of it$/ms);
  expect(excerpt.length).toBeLessThanOrEqual(4000);
});

test('short output stays whole, and neither a huge line nor many failures crowd out the first and the end', () => {
  const short = `${'x'.repeat(3000)}\n\nnot ok 1`;
  expect(failureExcerpt(short)).toBe(short);
  const excerpt = failureExcerpt(`${many('not ok #')}\n${'x'.repeat(100_000)} the end`);
  expect(excerpt).toMatch(/^not ok 0\n.* the end$/s);
  expect(excerpt.length).toBeLessThanOrEqual(16_000);
});

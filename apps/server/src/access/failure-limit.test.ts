import { expect, test } from 'vitest';
import { FAILURES_PER_MINUTE, FailureLimit } from './failure-limit.ts';

test('an address over the limit waits out the minute, and others do not', () => {
  const limit = new FailureLimit();
  const start = Date.UTC(2030, 0, 1);
  for (let n = 0; n < FAILURES_PER_MINUTE; n++) expect(limit.fail('192.0.2.1', start)).toBeUndefined();
  expect(limit.fail('192.0.2.1', start + 15_000)).toBe(45);
  expect(limit.fail('192.0.2.2', start + 15_000)).toBeUndefined();
  expect(limit.fail('192.0.2.1', start + 60_000)).toBeUndefined();
});

import { expect, test } from 'vitest';
import { committed } from '../../../../../test/support/decisions.ts';
import { operationOf } from './steps.ts';

test.each([
  ['committed', 'passed'],
  ['unchanged', 'passed'],
  ['refused', 'failed'],
  ['rejected', 'failed'],
  ['unresolved', 'failed'],
  ['failed', 'failed'],
])('a commit step that ends as %s is shown as %s', (status, shown) => {
  const result = { kind: 'commit', commit: committed(status, 'base') };
  expect(operationOf({ order: { kind: 'commit' }, result }).status).toBe(shown);
});

import { expect, test } from 'vitest';
import { committed, finish, WORLD, WRITTEN, whileImplementing } from '../../../../../test/support/decisions.ts';
import { stepsInOrder } from '../../cli/text/run.ts';
import { viewOf } from './run.ts';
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

test('steps stay in their order when the clock is set back between them', () => {
  const run = finish(whileImplementing(), WRITTEN, { ...WORLD, now: -3_600_000 });
  expect(stepsInOrder(viewOf(run)).map(({ id }) => id)).toEqual(run.steps.map(({ id }) => id));
});

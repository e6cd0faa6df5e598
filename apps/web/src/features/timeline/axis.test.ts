import { expect, test } from 'vitest';
import { axisOver, rowsOf } from './axis.ts';

const MINUTE = 60_000;
const span = (start, end) => ({ start: start * MINUTE, end: end * MINUTE });

test('a night of waiting takes little of the axis', () => {
  const { positionOf, breaks } = axisOver([span(0, 10), span(610, 620)]);
  expect(breaks).toMatchObject([{ ms: 600 * MINUTE }]);
  expect([positionOf(0), positionOf(620 * MINUTE)]).toEqual([0, 1]);
  expect(positionOf(10 * MINUTE)).toBeGreaterThan(0.45);
});

test('a run of one instant still has an axis', () => {
  expect(axisOver([span(5, 5)]).positionOf(5 * MINUTE)).toBe(0);
});

test("a panel's reviewers get a row each, which later steps reuse", () => {
  expect(rowsOf([span(0, 5), span(1, 3), span(3, 4), span(5, 6)])).toEqual([0, 1, 1, 0]);
});

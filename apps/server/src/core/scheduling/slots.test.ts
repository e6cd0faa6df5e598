import { expect, test } from 'vitest';
import { SlotLine } from './slot-line.ts';
import { scopesOverlap } from './slots.ts';

const scoped = (...scope) => ({ repoId: '/a', request: { scope } });
const queued = (id, repoId, priority = 0) => ({ id, repoId, operator: { priority }, createdAt: id });

function inLineOrder(runs, working, lastServed) {
  const line = new SlotLine();
  for (const [arrival, run] of runs.entries()) line.add({ run, arrival });
  return [...line.inOrder(working, lastServed)];
}

test.each([
  [['src/api/**'], ['src/api/routes.ts'], true],
  [['./src'], ['src/web/*.tsx'], true],
  [['**/*.md'], ['src/a.ts'], true],
  [['src/api'], ['src/api-client'], false],
  [['src/a.ts'], [], false],
])('the scopes %j and %j overlap: %s', (ours, theirs, overlap) =>
  expect(scopesOverlap(scoped(...ours), scoped(...theirs))).toBe(overlap),
);

test('a slot goes by priority, then to the repository with less at work, then by age', () => {
  const line = [queued('1', '/busy'), queued('2', '/idle'), queued('3', '/idle')];
  const working = [queued('0', '/busy')];
  expect(inLineOrder(line, working, new Map())[0].id).toBe('2');
  expect(inLineOrder([...line, queued('4', '/busy', 1)], working, new Map())[0].id).toBe('4');
});

test('with one slot, repositories take turns', () => {
  expect(inLineOrder([queued('1', '/a'), queued('2', '/b')], [], new Map([['/a', 1]]))[0].id).toBe('2');
});

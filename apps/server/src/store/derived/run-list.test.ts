import { expect, onTestFinished, test } from 'vitest';
import { SimulatedServer } from '../../../../../test/simulation/server.ts';
import { WORLD, whileImplementing } from '../../../../../test/support/decisions.ts';

/** A store with a stopped run for each of these reasons, the first of them the latest. */
function listOf(...details: string[]) {
  const server = new SimulatedServer({ ...WORLD.roster, concurrency: 1, dailyUsd: null }, () => {});
  onTestFinished(() => server.close());
  const run = { ...whileImplementing(), repo: '/shop', title: 'Ölpreis', branch: 'branch', steps: [] };
  for (const [place, controlDetail] of details.entries()) {
    const operator = { ...run.operator, control: 'stopped', controlDetail };
    server.store.runs.update({ ...run, id: `run-${place}`, updatedAt: new Date(1000 - place).toISOString(), operator });
  }
  return server.store.runs.list;
}

test('a group is paged in order, and counted whole', () => {
  const list = listOf('a', 'b', 'c');
  const [first] = list.groups({ group: 'done', limit: 2 }, true);
  const [second] = list.groups({ group: 'done', limit: 2, cursor: first.nextCursor }, true);
  expect([...first.runs, ...second.runs].map(({ id }) => id)).toEqual(['run-0', 'run-1', 'run-2']);
  expect(second).toMatchObject({ total: 3, nextCursor: null });
  expect(list.neighboursOf('run-0')).toEqual({ previous: null, next: 'run-1' });
  expect(() => list.groups({ limit: 2, cursor: first.nextCursor }, true)).toThrow('Give `group` too');
});

test('a search takes every word as text in any case, and reads the details only where it may', () => {
  const list = listOf('token hunter2', '100% sure');
  const found = (search, withDetail = true) => list.groups({ group: 'done', limit: 0, search }, withDetail)[0].total;
  expect([found(' öLPREIS  stopped'), found('ölpreis hunter'), found('%'), found('hunter sure')]).toEqual([2, 1, 1, 0]);
  expect(found('hunter', false)).toBe(0);
});

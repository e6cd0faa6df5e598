import { expect, test } from 'vitest';
import { noWorkerHas, place } from './placement.ts';

const worker = (name: string, more = {}) => ({
  name,
  instance: name,
  agents: ['x'],
  slots: 2,
  load: 0,
  draining: false,
  presence: 'online' as const,
  ...more,
});
const location = (more = {}) => ({
  runId: 'run',
  worker: 'a',
  id: '1',
  lostStep: false,
  hasUncommittedWork: false,
  merging: null,
  ...more,
});
const WRITER = { agent: 'x', onlyReads: false };

test.for([
  ['goes to the least loaded', null, { load: 1 }, 'moves to b'],
  ['goes to the worker with more agents', null, { load: 1, agents: ['x', 'y'] }, 'moves to a'],
  ['stays with its worker', location(), { load: 1 }, 'runs on a'],
  ['waits for its worker to have room', location(), { load: 2 }, 'waits'],
  ['waits for its worker after a restart', location(), { presence: 'expected' }, 'waits'],
  ['leaves a worker that is offline', location(), { presence: 'offline' }, 'moves to b'],
  ['leaves a worker that lost its step', location({ lostStep: true }), { agents: ['x', 'y'] }, 'moves to b'],
  ['leaves a worker that lacks its writer', location(), { agents: [] }, 'moves to b'],
  ['leaves a draining worker', location(), { draining: true }, 'moves to b'],
  [
    'stays with a draining worker until its work is committed',
    location({ hasUncommittedWork: true }),
    { draining: true },
    'runs on a',
  ],
] as const)('a run %s', ([, held, a, expected]) => {
  const found = place(WRITER, held, [worker('a', a), worker('b')]);
  const told = found.is === 'waiting' ? 'waits' : `${found.moves ? 'moves to' : 'runs on'} ${found.worker.name}`;
  expect(told).toBe(expected);
});

test('a reader visits another worker without moving the run', () => {
  const workers = [worker('a', { agents: [] }), worker('b')];
  expect(place({ agent: 'x', onlyReads: true }, location(), workers)).toMatchObject({
    worker: { name: 'b' },
    moves: false,
  });
});

test('an agent is waited for while an offline worker has it, or no worker is there', () => {
  const [without, away] = [worker('a', { agents: [] }), worker('b', { presence: 'offline' })];
  expect([[without], [without, away], []].map((workers) => noWorkerHas('x', workers))).toEqual([true, false, false]);
});

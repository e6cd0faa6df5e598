import { setImmediate as turn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Locks } from './locks.ts';

test('shared holders overlap, an exclusive one is alone and keeps its place, and an aborted one steps aside', async () => {
  const locks = new Locks();
  const inside = new Map<string, () => void>();
  const stay = (name) => () => new Promise<void>((leave) => inside.set(name, leave));
  const after = async (name?: string) => {
    inside.get(name)?.();
    inside.delete(name);
    await turn();
    return [...inside.keys()];
  };
  const abort = new AbortController();
  locks.shared('repo', stay('a'));
  locks.shared('repo', stay('b'));
  const abandoned = locks.exclusive('repo', stay('never'), abort.signal);
  locks.exclusive('repo', stay('alone'));
  locks.shared('repo', stay('late'));

  expect(await after()).toEqual(['a', 'b']);
  abort.abort();
  await expect(abandoned).rejects.toThrow();
  expect([await after('a'), await after('b'), await after('alone')]).toEqual([['b'], ['alone'], ['late']]);
});

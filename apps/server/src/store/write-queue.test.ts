import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import pino from 'pino';
import { test as base, expect } from 'vitest';
import { WriteQueue } from './write-queue.ts';

function open(folder: string) {
  const [ours, other] = [1, 2].map(() => new Sqlite(join(folder, 'db'), { timeout: 0 }));
  ours.exec('PRAGMA journal_mode = WAL; CREATE TABLE notes (text)');
  return {
    ours,
    other,
    writes: new WriteQueue(pino({ enabled: false }), { retryMs: 5, reportAfterMs: 10, patienceMs: 50 }),
    add: (text: string) => () => ours.prepare('INSERT INTO notes VALUES (?)').run(text),
    notes: () => ours.prepare('SELECT text FROM notes').pluck().all(),
  };
}

const test = base.extend<{ rig: ReturnType<typeof open> }>({
  rig: async ({ task }, use) => {
    const folder = mkdtempSync(join(tmpdir(), `writes-${task.id}-`));
    const rig = open(folder);
    await use(rig);
    for (const connection of [rig.ours, rig.other]) connection.close();
    rmSync(folder, { recursive: true });
  },
});

test("a write happens in the caller's tick, and its own error stops no other", async ({ rig }) => {
  const failing = rig.writes.write(() => rig.ours.exec('NONSENSE'));
  void rig.writes.write(rig.add('a'));
  expect(rig.notes()).toEqual(['a']);
  await expect(failing).rejects.toThrow(/NONSENSE/);
});

test('writes wait for a lock in order, and a request that is refused never happens', async ({ rig }) => {
  const { writes, other, add, notes } = rig;
  other.exec('BEGIN IMMEDIATE');
  void writes.write(add('first'));
  const refused = writes.request(add('refused'));
  void writes.write(add('second'));
  await expect(refused).rejects.toMatchObject({
    kind: 'unavailable',
    message: expect.stringContaining('Another program holds'),
  });
  expect(writes.trouble?.detail).toContain('Another program holds');

  other.exec('COMMIT');
  const changed = once(writes, 'changed');
  await Promise.all([writes.request(add('third')), changed]);
  expect([notes(), writes.trouble]).toEqual([['first', 'second', 'third'], null]);
});

test('on a full disk a request is refused at once, and a result waits for room', async ({ rig }) => {
  const { writes, ours, add, notes } = rig;
  const long = 'x'.repeat(100_000);
  ours.pragma('max_page_count = 2');
  const refused = writes.request(add(long));
  const result = writes.write(add(long));
  ours.pragma('max_page_count = 1000');
  await expect(refused).rejects.toThrow(/disk is full/);
  await result;
  expect(notes()).toHaveLength(1);
});

test('at the close nothing waits, and nothing overtakes what was given up', async ({ rig }) => {
  const { writes, other, add, notes } = rig;
  other.exec('BEGIN IMMEDIATE');
  const waiting = writes.write(add('first'));
  writes.stopWaiting();
  other.exec('COMMIT');
  await expect(waiting).rejects.toThrow(/Another program/);
  await expect(writes.write(add('second'))).rejects.toThrow(/Another program/);
  expect(notes()).toEqual([]);
});

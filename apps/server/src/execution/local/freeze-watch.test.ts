import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { until } from '../../../../../test/support/until.ts';
import { procTable, psTable } from '../processes/table.ts';
import { FreezeWatch } from './freeze-watch.ts';

const TICK_MS = 5;
const ANSWERS = 'while read line; do echo; done';

/** A shell stands for the runner. */
function watched(script: string) {
  const child = spawn('sh', ['-c', script]);
  const seen: (string | boolean)[] = [];
  const began = performance.now();
  const watch = new FreezeWatch(
    {
      ping: () => child.stdin.write('\n'),
      findPid: async () => child.pid ?? null,
      silenceChanged: (isSilent) => seen.push(isSilent),
      remedied: (remedy) => seen.push(remedy),
      failed: (error) => seen.push(String(error)),
    },
    TICK_MS,
  );
  child.stdout.on('data', () => watch.heard());
  onTestFinished(() => {
    watch.stop();
    child.kill('SIGKILL');
  });
  return { child, seen, ticks: () => (performance.now() - began) / TICK_MS };
}

test('a runner that a signal has stopped is reported, and continued', async () => {
  const { child, seen } = watched(ANSWERS);
  child.kill('SIGSTOP');
  await until('its answer', () => seen.includes(false));
  expect(seen.slice(0, 3)).toEqual([true, 'continued', false]);
});

test('one that waits for something that never comes is ended', async () => {
  const { child, seen } = watched('read one; read never');
  expect([await once(child, 'exit'), seen]).toEqual([
    [null, 'SIGKILL'],
    [true, 'ended'],
  ]);
});

test('one that is at work gets far longer', async () => {
  const { child, ticks } = watched('while :; do :; done');
  await once(child, 'exit');
  expect(ticks()).toBeGreaterThan(150);
});

test('time in which the watch itself stood still does not count', async () => {
  const { child, seen } = watched(ANSWERS);
  child.kill('SIGSTOP');
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60 * TICK_MS);
  await sleep(TICK_MS);
  expect(seen).toEqual([]);
});

test('both process tables tell a stopped process', async () => {
  const child = spawn('sleep', ['60']);
  onTestFinished(() => void child.kill('SIGKILL'));
  child.kill('SIGSTOP');
  for (const table of process.platform === 'linux' ? [procTable, psTable] : [psTable])
    await expect.poll(() => table.find(child.pid as number)).toMatchObject({ state: 'stopped' });
});

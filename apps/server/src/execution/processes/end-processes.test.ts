import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { endProcesses, MARKER_VARIABLE } from './end-processes.ts';
import { processTable, psTable } from './table.ts';

async function idler(env = {}) {
  const child = spawn(process.execPath, ['-e', 'console.log(); setTimeout(() => {}, 60_000)'], { env, detached: true });
  onTestFinished(() => void child.kill('SIGKILL'));
  await once(child.stdout, 'data');
  return child.pid;
}

describe.each([
  ["this system's table", processTable],
  ['ps', psTable],
])('by %s', (_, table) => {
  test('the root and the processes with its marker are ended, and no other', async () => {
    const marker = randomUUID();
    const pids = await Promise.all([
      idler(),
      idler({ [MARKER_VARIABLE]: marker }),
      idler({ [MARKER_VARIABLE]: randomUUID() }),
    ]);
    await endProcesses({ marker, root: await table.identify(pids[0]) }, table);
    expect(await Promise.all(pids.map((pid) => table.identify(pid)))).toMatchObject([null, null, { pid: pids[2] }]);
  });

  test('a process has time for the commands with which it cleans up', async () => {
    // The command outlasts several looks at the table.
    const script = `trap 'sleep 0.3 && echo cleaned; exit' TERM; sleep 60 & echo; wait`;
    const child = spawn('/bin/sh', ['-c', script], { detached: true });
    await once(child.stdout, 'data');
    const output = text(child.stdout);
    await endProcesses({ marker: randomUUID(), root: await table.identify(child.pid) }, table);
    expect(await output).toBe('cleaned\n');
  });

  test('a pid that now belongs to another process is spared', async () => {
    const pid = await idler();
    await endProcesses({ marker: randomUUID(), root: { pid, started: 'long ago' } }, table);
    expect(await table.identify(pid)).not.toBeNull();
  });
});

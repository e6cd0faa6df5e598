// The faults that a test cannot cause without harming its machine. test/scenarios fills real disks.
import { accessSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { expect, onTestFinished, test, vi } from 'vitest';
import { MachineWatch } from './machine-faults.ts';

vi.mock('node:fs', { spy: true });

const kernelHasKilled = (count: number) =>
  vi.mocked(readFileSync).mockReturnValueOnce(`pgfault 7\noom_kill ${count}\n`);

function watch() {
  const started = new MachineWatch([tmpdir()]);
  onTestFinished(() => started.stop());
  return started;
}

test.each([
  [4, 'The machine ran out of memory, and killed a process.'],
  [3, null],
])('a killed command is blamed on memory only if the kernel has killed meanwhile', (killsAfter, fault) => {
  kernelHasKilled(3);
  const command = watch();
  kernelHasKilled(killsAfter);
  expect(command.faultBehind({ exitCode: 137, output: '' })).toBe(fault);
});

test('a disk that has become read-only explains a failure, whatever the command printed', () => {
  vi.mocked(accessSync).mockImplementationOnce(() => {
    throw Object.assign(new Error('EROFS: read-only file system'), { code: 'EROFS' });
  });
  expect(watch().faultBehind({ exitCode: 1, output: '2 tests failed' })).toMatch(/^The disk has become read-only/);
});

import { expect, onTestFinished, test, vi } from 'vitest';
import { SandboxWatch } from './sandbox-watch.ts';

test('the pause grows while the runner keeps refusing, and is short again after a cure', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const machine = { settings: { sandbox: 'auto' }, clock: Date, sandbox: { problem: null, usableSince: Date.now() } };
  const refreshConfig = async () => {
    machine.sandbox = { problem: null, usableSince: Date.now() };
  };
  const watch = new SandboxWatch({ machine, refreshConfig, changed: () => {} } as never);
  const pauseAfter = (workingMs: number) => {
    vi.advanceTimersByTime(workingMs);
    const refusedAt = Date.now();
    watch.noteRefusal({ worker: null } as never);
    vi.runAllTimers();
    return Date.now() - refusedAt;
  };
  expect([0, 0, 0, 3_600_000].map(pauseAfter)).toEqual([2000, 4000, 8000, 1000]);
});

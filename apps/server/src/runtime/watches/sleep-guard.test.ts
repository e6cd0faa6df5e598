import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { SleepGuard } from './sleep-guard.ts';

test.each([
  [{ state: 'waiting', reason: 'daily_budget', resumeAt: '2030-01-01T00:00:00Z' }, false],
  [{ state: 'waiting', reason: 'forge_checks', resumeAt: null }, false],
  [{ state: 'running' }, true],
])('the machine stays awake for a run that is %j, and no longer', async (run, hasFleet) => {
  const folder = mkdtempSync(join(tmpdir(), 'awake-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const held = join(folder, 'held');
  const script = `#!/bin/sh\n: > '${held}'\nshift\n"$@"\nrm '${held}'\n`;
  writeFileSync(join(folder, 'caffeinate'), script, { mode: 0o755 });
  const listeners = [];
  const runtime = { runs: { all: () => [] }, watch: (listener) => listeners.push(listener) };
  new SleepGuard(runtime, { PATH: `${folder}:/usr/bin:/bin` }, hasFleet).start();

  listeners[0]({ runs: [{ id: 'run', ...run }] });
  await expect.poll(() => existsSync(held), { timeout: 10_000 }).toBe(true);
  vi.useFakeTimers();
  listeners[0]({ runs: [{ id: 'run', state: 'waiting', reason: 'dependency', resumeAt: null }] });
  vi.runAllTimers();
  vi.useRealTimers();
  await expect.poll(() => existsSync(held), { timeout: 10_000 }).toBe(false);
});

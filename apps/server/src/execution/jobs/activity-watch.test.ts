import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { expect, onTestFinished, test, vi } from 'vitest';
import { MARKER_VARIABLE } from '../processes/end-processes.ts';
import { ActivityWatch } from './activity-watch.ts';

function watch(script: string) {
  const marker = randomUUID();
  const child = spawn('sh', ['-c', script], { env: { PATH: '/usr/bin:/bin', [MARKER_VARIABLE]: marker } });
  onTestFinished(() => void child.kill());
  return new ActivityWatch(marker);
}

test('a step is quiet while it neither computes nor prints', async () => {
  const [asleep, computing] = [watch('exec sleep 30'), watch('while :; do :; done')];
  const isToldApart = async () => (await asleep.quietMs()) - (await computing.quietMs()) > 800;
  await vi.waitUntil(isToldApart, { timeout: 20_000 });
  asleep.noteActivity();
  expect(await asleep.quietMs()).toBeLessThan(800);
});

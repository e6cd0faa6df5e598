import { expect } from 'vitest';
import { latch, never } from '../support/index.ts';
import { runnersOf } from '../support/runner-process.ts';
import { flawsOf, row, see, test } from './dashboard.ts';

test("Changes follows a writer's edits, and a frozen runner shows, also after a reload", async ({ world, open }) => {
  await world.start({ heartbeat: '1s' });
  const written = latch();
  const run = await world.submit(
    { title: 'At work' },
    { implement: (call) => call.write('total.js', 'first draft\n').then(written.open).then(never) },
  );
  await world.submit({ title: 'Next in line', after: [run.id] });
  await written.opened;
  const page = await open(`/runs/${run.id}/changes`);
  await see(page, 'first draft');
  await see(page.getByRole('navigation', { name: 'Comes before' }), 'Next in line');

  const writer = await run.call('implement');
  await writer.write('total.js', 'second draft\n');
  await writer.emit({ type: 'tool', name: 'edit', summary: 'total.js' });
  await see(page, 'second draft');
  const heartbeats = page.getByRole('list', { name: 'Heartbeats' });
  await see(heartbeats, /junior try 1 · 1 tool call .* silence ends it in/);

  await run.act('pause');
  const list = await open();
  await see(row(list, 'At work'), 'Pauses after this step');
  await see(row(list, 'At work'), 'total.js');

  for (const pid of await runnersOf(world)) process.kill(pid, 'SIGSTOP');
  await see(row(list, 'At work'), /No heartbeat for/);
  await page.reload();
  await heartbeats.waitFor();
  expect(await heartbeats.textContent()).toContain('its runner is not answering');
  await see(page, 'second draft');
  await page.screenshot({ path: '/tmp/r/w1.png' });
  expect(await flawsOf(page)).toEqual([]);
  await page.setViewportSize({ width: 390, height: 800 });
});

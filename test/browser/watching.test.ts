import { expect } from 'vitest';
import { latch, never } from '../support/index.ts';
import { runnersOf } from '../support/runner-process.ts';
import { button, downloadBy, flawsOf, row, see, test } from './dashboard.ts';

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
  expect(await flawsOf(page)).toEqual([]);
});

test('Activity and Audit are filtered by kind, run and person, and the export follows', async ({ world, open }) => {
  await world.start();
  const asks = await world.submit({ title: 'Asks' }, { implement: () => 'Nothing to do.' });
  const other = await world.submit({ title: 'Other' });
  await Promise.all([asks.reach('no_change'), other.reach('ready')]);
  await asks.act('extend', { usd: 2, reason: 'Für später' });
  await other.act('reject', { reason: 'Not wanted' });

  const page = await open();
  await page.getByRole('link', { name: 'See all' }).click();
  const entries = page.getByRole('main').getByRole('listitem');
  const listed = () => expect.poll(() => entries.allTextContents(), { timeout: 30_000 });
  await see(page, 'approved in round 1');
  await page.getByLabel('Kind').selectOption('Extensions');
  await listed().toEqual([expect.stringContaining('Für später')]);
  await page.getByLabel('Kind').selectOption('All kinds');
  await page.getByLabel('Person').selectOption('admin');
  await page.getByLabel('Run', { exact: true }).selectOption('Other');
  await page.reload();
  await listed().toEqual([expect.stringContaining('Not wanted')]);

  const audit = await open(`/audit?run=${asks.id}`);
  await see(audit, 'extended the run');
  const csv = await downloadBy(audit, button(audit, 'Export CSV'));
  expect(csv.trimEnd().split('\r\n')).toEqual([expect.stringMatching(/^\uFEFFat,/), expect.stringContaining('Für')]);
});

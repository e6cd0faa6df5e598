import { expect } from 'vitest';
import { fields, never } from '../support/index.ts';
import { decision, dialog, flawsOf, press, row, see, test } from './dashboard.ts';

test('a revision that changes nothing asks, holds the run after it, and then is rejected', async ({ world, open }) => {
  await world.start();
  const first = await world.submit({ title: 'Add the table' }, { rework: () => 'The index is **already** there.' });
  const second = await world.submit({ title: 'Show the table', after: [first.id] });
  await second.reach('ready');
  await first.act('revise', { message: 'Add an index.' });

  const page = await open(`/runs/${first.id}`);
  await see(decision(page), 'The index is already there.');
  await see(decision(page), 'Accept that nothing needs to change');
  expect(await flawsOf(page)).toEqual([]);
  const later = await open(`/runs/${second.id}`);
  await see(later, 'Work that this run holds was sent back');

  await first.act('reject');
  await see(decision(later), 'which was rejected');
  await press(decision(later), 'Rerun');
  await see(later, 'on a new branch and without the rejected work');
  await press(later, 'Start run');
  await later.waitForURL('**/runs/*');
  expect((await world.run(later.url().split('/runs/')[1]).reach('ready')).after).toEqual([]);
});

test('a stopped run and its dependant are resumed together, and the dependant waits', async ({ world, open }) => {
  await world.start();
  const first = await world.submit({ title: 'Add the table' }, { implement: never });
  const second = await world.submit({ title: 'Show the table', after: [first.id] });
  await first.call('implement');
  await first.act('stop');
  await second.reach('dependency_failed');

  const page = await open();
  for (const title of ['Show the table', 'Add the table']) await row(page, title).getByRole('checkbox').check();
  await press(page.getByRole('toolbar', { name: 'Selected runs' }), 'Resume');
  await press(dialog(page), /^Resume/);
  await dialog(page).waitFor({ state: 'detached' });
  expect(fields([await first.get(), await second.get()], 'state')).toEqual(['running', 'waiting']);
  expect((await second.get()).operations).toEqual([]);
});

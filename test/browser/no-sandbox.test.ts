import { expect } from 'vitest';
import { breakSandbox } from '../support/sandbox.ts';
import { dialog, flawsOf, PHONE, press, see, test } from './dashboard.ts';

test('without a sandbox the first page and the run say so, and an admin turns it off', async ({ world, open }) => {
  breakSandbox(world.bin);
  await world.start({ sandbox: 'auto' });
  const first = await open();
  const card = (page: typeof first) => page.getByRole('region', { name: 'No sandbox works' });
  await see(card(first), 'an agent has your rights');
  await see(card(first), 'Turn the sandbox off');
  expect(await flawsOf(first)).toEqual([]);

  const run = await world.submit();
  const { noSandbox } = await run.reach('setup_failed');
  const { token } = await world.member('olga', 'operator');
  const phone = await open(`/runs/${run.id}`, { token, viewport: PHONE });
  await see(card(phone), noSandbox.command ?? noSandbox.cure);
  await see(card(phone), 'Only an admin can turn the sandbox off');
  expect(await flawsOf(phone)).toEqual([]);

  const page = await open(`/runs/${run.id}`);
  await press(card(page), 'Turn the sandbox off');
  await press(dialog(page), 'Run agents unconfined');
  await run.reach('ready');
  await see(page, 'ran without a sandbox');
  await card(first).waitFor({ state: 'detached' });
  await see(await open('/audit'), 'turned the sandbox off');
});

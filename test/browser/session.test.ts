import { expect } from 'vitest';
import { press, secondTab, see, test } from './dashboard.ts';
import { submitEndless } from './stories.ts';

test('a session needs no cookie, serves a reload and a second tab, and ends in all of them', async ({
  world,
  open,
}) => {
  await world.start();
  const page = await open();
  await see(page, 'Runs');
  await page.reload();
  const tab = await secondTab(page);
  await see(tab, 'Runs');
  await submitEndless(world, 'Add refunds');
  await Promise.all([see(page, 'Add refunds'), see(tab, 'Add refunds')]);
  expect(await page.context().cookies()).toEqual([]);

  const session = JSON.parse(await page.evaluate('localStorage["countersign.session"]'));
  await press(page, 'Account and preferences');
  await page.getByRole('menuitem', { name: 'Sign out' }).click();
  await Promise.all([see(page, 'Sign in to Countersign'), see(tab, 'Sign in to Countersign')]);
  expect((await world.client({ 'countersign-session': session }).rest('GET', '/me')).status).toBe(401);
});

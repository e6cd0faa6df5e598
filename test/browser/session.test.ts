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

  for (const each of [page, tab]) {
    await each.getByRole('link', { name: 'New run' }).click();
    await each.getByLabel('Task', { exact: true }).fill(`Private words ${each === tab}`);
  }

  const session = JSON.parse(await page.evaluate('localStorage["countersign.session"]'));
  await press(page, 'Account and preferences');
  await page.getByRole('menuitem', { name: 'Sign out' }).click();
  await Promise.all([see(page, 'Sign in to Countersign'), see(tab, 'Sign in to Countersign')]);
  for (const each of [page, tab])
    expect(await each.evaluate('JSON.stringify([localStorage, sessionStorage])')).not.toContain('Private words');
  expect((await world.client({ 'countersign-session': session }).rest('GET', '/me')).status).toBe(401);
});

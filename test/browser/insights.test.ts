import { expect } from 'vitest';
import { downloadBy, flawsOf, PHONE, press, see, test } from './dashboard.ts';
import { submitDisputed } from './stories.ts';

test('insights fill in live, follow their filters and break no axe rule; a record downloads', async ({
  world,
  open,
}) => {
  await world.start();
  const page = await open('/insights');
  await see(page, 'Nothing to count');
  const run = await submitDisputed(world, 'Round invoices');
  await see(page, 'junior → senior');
  await see(page, 'Too few runs');
  await page
    .getByRole('img', { name: /^Spend by day/ })
    .locator('canvas')
    .waitFor();
  expect(await flawsOf(page)).toEqual([]);

  await page.getByLabel('Repository').selectOption(world.repo.path);
  await press(page, '7 days');
  await page.waitForURL((url) => url.searchParams.get('days') === '7' && url.searchParams.has('repo'));
  await page.setViewportSize(PHONE);
  await page.emulateMedia({ colorScheme: 'dark' });
  await page.getByText('By day', { exact: true }).click();
  await page.getByRole('group', { name: 'By day' }).getByText('$0.20+').waitFor();
  expect(await flawsOf(page)).toEqual([]);

  await page.goto(`${world.server.url}/runs/${run.id}`);
  for (const [format, text] of [
    ['Markdown', '# Round invoices'],
    ['JSON', '"title":"Round invoices"'],
  ]) {
    await press(page, 'Download the record');
    expect(await downloadBy(page, page.getByRole('menuitem', { name: format }))).toContain(text);
  }
});

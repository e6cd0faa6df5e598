import type { Page } from 'playwright-core';
import { expect } from 'vitest';
import { BAD_GATEWAY, button, downloadBy, flawsOf, PHONE, press, row, see, showTab, test } from './dashboard.ts';
import { submitEndless } from './stories.ts';

const STALE = 'what you see may be out of date';

/** Answers these requests as a proxy does that has lost the server. */
const failRequests = (page: Page, url: RegExp, times?: number) =>
  page.route(
    url,
    (route) => route.fulfill({ status: BAD_GATEWAY, contentType: 'text/html', body: '<h1>Bad Gateway' }),
    {
      times,
    },
  );

test("a run's page says that a request fails, and catches up by itself", async ({ world, open }) => {
  await world.start();
  const run = await submitEndless(world, 'Add refunds');
  await run.call('implement');
  const page = await open(`/runs/${run.id}`, { viewport: PHONE });
  await button(page, 'Stop').waitFor();

  await failRequests(page, /runs\.(get|transcript)/);
  await run.act('stop');
  await run.reach('stopped');
  await see(page, `${STALE}. The server answered 502.`);
  await showTab(page, 'Transcript');
  await see(page.getByRole('alert'), 'Trying again');
  expect(await flawsOf(page)).toEqual([]);

  await page.unrouteAll();
  await button(page, 'Resume').waitFor();
  await see(page.getByRole('group', { name: 'Transcript' }), 'Reading the billing code first.');
  await page.getByText(STALE).waitFor({ state: 'detached' });
});

test('a request that hangs is given up, shown and tried again', async ({ world, open }) => {
  await world.start();
  const page = await open();
  // The page asks for everything anew when its socket connects, which this shows.
  await see(page, 'Spent today');
  await page.clock.install();
  await page.route(/audit\.list/, () => {});
  await Promise.all([page.waitForRequest(/audit\.list/), page.getByRole('link', { name: 'Audit' }).click()]);
  await page.clock.fastForward('01:00');
  await see(page, `${STALE}. The server did not answer within a minute.`);

  await page.unrouteAll();
  await page.clock.fastForward('01:00');
  await page.getByText(STALE).waitFor({ state: 'detached' });
});

test('a list that lacks a page says so until it is whole', async ({ world, open }) => {
  await world.start();
  await submitEndless(world, 'On the first page');
  await submitEndless(world, 'On the second page');
  const page = await open('/agents');
  await see(page, 'Agents');
  await page.route(/runs\.groups/, (route) => route.continue({ url: route.request().url().replace('%3A100', '%3A1') }));
  await failRequests(page, /runs\.groups.*cursor/);
  await page.goto(world.server.url);
  await row(page, 'On the first page').waitFor();
  await see(page, 'This list is incomplete');
  await press(page, 'Try again now');

  await page.unrouteAll();
  await row(page, 'On the second page').waitFor();
  await page.getByText('This list is incomplete').waitFor({ state: 'detached' });
});

test('one failure of the session, a script or a download is mended, and a refusal is not repeated', async ({
  world,
  open,
}) => {
  await world.start();
  const run = await submitEndless(world, 'Add refunds');
  const page = await open('/audit');
  await failRequests(page, /audit\/export/, 1);
  expect(await downloadBy(page, button(page, 'Export JSON'))).toContain('"entries"');

  await failRequests(page, /session\.me/, 1);
  await failRequests(page, /changes-tab.*\.js/, 1);
  await page.goto(`${world.server.url}/runs/${run.id}/changes`);
  await page.getByLabel('Compare from').waitFor();

  await page.goto(`${world.server.url}/runs/none`);
  await see(page, 'Nothing here');
});

import type { Page } from 'playwright-core';
import { expect } from 'vitest';
import { button, dialog, flawsOf, press, row, secondTab, see, showTab, test } from './dashboard.ts';
import { submitDisputed, submitEndless } from './stories.ts';

const commentOn = (page: Page, line: number) => page.getByLabel(`Comment on line ${line}`);

/** Types with the keyboard alone, so it fails unless the new box takes the focus. */
async function beginComment(page: Page, line: number, text: string) {
  await page.locator(`[data-column-number="${line}"]`).first().click();
  await commentOn(page, line).and(page.locator(':focus')).waitFor();
  await page.keyboard.type(text);
}

test('an unfinished comment stays with its run and line, whatever else happens', async ({ world, open }) => {
  await world.start();
  const [run, other] = await Promise.all([submitDisputed(world, 'Round invoices'), submitDisputed(world, 'Other')]);
  const { head } = await run.get();
  const page = await open(`/runs/${run.id}/changes`);
  const tab = await secondTab(page);
  await beginComment(tab, 1, 'Name it');
  await press(tab, 'Add comment');
  await tab.close();

  await beginComment(page, 2, 'Say why');
  await page.keyboard.press('Escape');
  await beginComment(page, 3, 'No need');
  await page.keyboard.press('Control+Enter');
  await see(page, 'Revise with 2 comments');
  await page.goto(`${world.server.url}/runs/${other.id}/changes`);
  await beginComment(page, 2, '');
  expect(await commentOn(page, 2).inputValue()).toBe('');

  await page.goto(`${world.server.url}/runs/${run.id}/changes`);
  expect(await commentOn(page, 2).inputValue()).toBe('Say why');
  await press(page, 'Cancel');
  await beginComment(page, 5, 'Half');
  await run.act('revise', { message: 'One more thing' });
  await run.until('a new head at rest', (now) => now.head !== head && now.state !== 'running');
  await see(page, 'The run has moved on');
  await page.keyboard.type(' done');

  await showTab(page, 'Rounds');
  await showTab(page, 'Changes');
  await see(page, `Begun on src/invoice.ts:5 as of ${head.slice(0, 7)}`);
  expect(await commentOn(page, 5).inputValue()).toBe('Half done');
  expect(await commentOn(page, 2).count()).toBe(0);
  expect(await flawsOf(page)).toEqual([]);
});

const clickOutside = (page: Page) => page.mouse.click(2, 400);
const closed = (page: Page) => dialog(page).waitFor({ state: 'detached' });

test("a dialog's text stays with its run and action until it is sent or cancelled", async ({ world, open }) => {
  await world.start();
  const [run, other] = await Promise.all([submitEndless(world, 'Add refunds'), submitEndless(world, 'Other')]);
  await Promise.all([run.call('implement'), other.call('implement')]);
  const page = await open();
  const reason = dialog(page).getByLabel('Reason');
  async function reasonToStop(title: string) {
    await closed(page);
    await press(row(page, title), 'Stop');
    return reason.inputValue();
  }
  await reasonToStop('Add refunds');
  await reason.fill('Wrong approach');
  await clickOutside(page);
  expect(await reasonToStop('Other')).toBe('');
  await page.keyboard.press('Escape');
  await page.reload();
  expect(await reasonToStop('Add refunds')).toBe('Wrong approach');
  await press(dialog(page), 'Cancel');
  expect(await reasonToStop('Add refunds')).toBe('');

  await page.goto(`${world.server.url}/runs/${run.id}/transcript`);
  const steer = page.getByLabel('Message to the working agent');
  await steer.fill('Mind the cents');
  await showTab(page, 'Timeline');
  await page.reload();
  await showTab(page, 'Transcript');
  await button(page, 'Send').press('Enter');
  await run.until('the steer', ({ steers }) => steers[0]?.message === 'Mind the cents');
  await steer.and(page.locator(':focus')).waitFor();
  expect(await steer.inputValue()).toBe('');
});

test('two tabs keep a new run each, and a sent one is forgotten', async ({ world, open }) => {
  await world.start();
  const task = (page: Page) => page.getByLabel('Task', { exact: true });
  const page = await open('/new');
  await page.getByLabel('Repository').fill(world.repo.path);
  await task(page).fill('Round the totals');
  const tab = await secondTab(page);
  expect(await task(tab).inputValue()).toBe('Round the totals');
  await task(tab).fill('Add refunds');
  await press(tab, 'Start run');
  await tab.getByRole('heading', { level: 1, name: 'Add refunds' }).waitFor();
  await tab.getByRole('link', { name: 'New run' }).click();
  await expect.poll(() => task(tab).inputValue()).toBe('');
  await page.reload();
  expect(await task(page).inputValue()).toBe('Round the totals');
});

test("a new token's secret stays until Done, and is never saved", async ({ world, open }) => {
  await world.start();
  const page = await open('/settings');
  await press(page, 'New token');
  await dialog(page).getByLabel('Name').fill('guest');
  await press(dialog(page), 'Create token');
  const token = await dialog(page).locator('code').first().innerText();
  await clickOutside(page);
  await page.keyboard.press('Escape');
  const asked = page.waitForEvent('dialog').then((question) => question.dismiss());
  await Promise.all([asked, page.evaluate('void setTimeout(() => location.reload())')]);
  await see(dialog(page), token);
  expect(await page.evaluate('JSON.stringify([localStorage, sessionStorage])')).not.toContain(token);
  await press(dialog(page), 'Done');
  await closed(page);
});

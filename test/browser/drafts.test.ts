import type { Page } from 'playwright-core';
import { expect } from 'vitest';
import { flawsOf, press, secondTab, see, showTab, test } from './dashboard.ts';
import { submitDisputed } from './stories.ts';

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

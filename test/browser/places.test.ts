import type { Locator } from 'playwright-core';
import { expect } from 'vitest';
import { latch, never } from '../support/index.ts';
import { button, dialog, row, see, showTab, test } from './dashboard.ts';
import { submitDisputed, submitEndless } from './stories.ts';

const hasFocus = (within: Locator) => within.and(within.page().locator(':focus-within')).waitFor();

test('x selects the focused row, the selection stays, and the focus outlasts an action', async ({ world, open }) => {
  await world.start();
  for (const title of ['First', 'Second', 'Third']) await (await submitEndless(world, title)).call('implement');
  const page = await open();
  await see(page.getByRole('heading', { name: 'Working 3' }), 'Working');
  await page.keyboard.press('j');
  await button(row(page, 'Second'), 'Stop').focus();
  for (const key of ['x', 'j', 'x', 'Enter']) await page.keyboard.press(key);
  await page.getByRole('heading', { level: 1, name: 'Third' }).waitFor();
  await page.goBack();
  await page.reload();
  await see(page, '2 selected');
  expect(await page.getByLabel('Select First').isChecked()).toBe(false);
  await button(page, 'Deselect all').press('Enter');
  await hasFocus(page.getByRole('region', { name: 'Run list' }));

  await button(row(page, 'First'), 'More actions').press('Enter');
  await page.getByRole('menuitem', { name: 'Pause' }).press('Enter');
  await dialog(page).getByLabel('Reason').press('Escape');
  await hasFocus(button(row(page, 'First'), 'More actions'));

  await button(row(page, 'First'), 'Stop').press('Enter');
  await dialog(page).getByLabel('Reason').press('Enter');
  await button(row(page, 'First'), 'Resume').waitFor();
  await hasFocus(row(page, 'First'));
});

test('Back returns to the same place in a long list', async ({ world, open }) => {
  await world.start({ concurrency: 1 });
  for (let number = 1; number <= 12; number++) await submitEndless(world, `Task ${number}.`);
  const page = await open('/', { viewport: { width: 1280, height: 400 } });
  await row(page, 'Task 1.').waitFor();
  await page.evaluate('scrollTo(0, 500)');
  await row(page, 'Task 9.').getByRole('link').click();
  await page.getByRole('heading', { level: 1, name: 'Task 9.' }).waitFor();
  await page.goBack();
  await page.waitForFunction(() => scrollY === 500);
});

test('the transcript stays on the step that is being searched', async ({ world, open }) => {
  const searched = latch();
  await world.start();
  const run = await world.submit(
    {},
    {
      async implement(call) {
        await call.emit({ type: 'text', text: 'Rounding the totals' });
        await searched.opened;
        await call.change();
      },
      review: (call) => call.emit({ type: 'text', text: 'Reading the diff' }).then(never),
    },
  );
  await run.call('implement');
  const page = await open(`/runs/${run.id}/transcript`);
  await page.getByLabel('Search this step').fill('totals');
  await see(page, '1 of 1');
  searched.open();
  await see(page, 'A later step is at work');
  await showTab(page, 'Rounds');
  await showTab(page, 'Transcript');
  await see(page, '1 of 1');
  await page.getByRole('link', { name: 'Follow it' }).click();
  await see(page.getByRole('group', { name: 'Transcript' }), 'Reading the diff');
});

test('the chosen heads outlast another tab and another page', async ({ world, open }) => {
  await world.start();
  const run = await submitDisputed(world, 'Round invoices');
  const [{ head }] = (await run.get()).heads;
  const page = await open(`/runs/${run.id}/changes`);
  await page.getByLabel('Compare from').selectOption(head);
  await showTab(page, 'Rounds');
  await page.getByRole('link', { name: 'Countersign' }).click();
  await row(page, 'Round invoices').getByRole('link').click();
  await showTab(page, 'Changes');
  expect(await page.getByLabel('Compare from').inputValue()).toBe(head);
});

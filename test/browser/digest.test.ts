import type { Locator } from 'playwright-core';
import { expect } from 'vitest';
import type { AgentCall } from '../support/index.ts';
import { button, dialog, flawsOf, PHONE, press, row, see, test } from './dashboard.ts';

const CHECKED = { verify: ['true'], review: { policy: 'diff_only' as const } };

test('on a phone, the digest lands the unflagged runs as they were seen, answers, and raises a limit', async ({
  world,
  open,
}) => {
  await world.start();
  const submit = (title: string, settings: object = CHECKED, batch = 'friday') =>
    world.submit(
      { title, task: title, batch, settings },
      {
        implement: (call: AgentCall) =>
          title === 'Asking' && call.nth === 1
            ? { status: 'blocked', question: 'Which <b>currency</b>?' }
            : call.spend({ costUsd: 1 }).then(() => call.write(`${title}.md`, 'Some words.\n')),
      },
    );
  const [plain, moved, asking] = [await submit('Plain'), await submit('Moved'), await submit('Asking')];
  const unchecked = await submit('Unchecked', { ...CHECKED, verify: [] });
  const other = await submit('Other', CHECKED, 'monday');
  await Promise.all([plain, moved, unchecked, other].map((run) => run.reach('ready')));

  const page = await open('/digest?batch=friday', { viewport: PHONE, colorScheme: 'dark' });
  const part = (name: string) => page.getByRole('region', { name });
  await see(part('Needs you'), 'Which <b>currency</b>?');
  await see(part('Ready, worth a look'), 'No checks');
  expect(await flawsOf(page)).toEqual([]);

  const hasFocus = (control: Locator) => control.and(page.locator(':focus')).waitFor();
  for (const key of 'jjd') await page.keyboard.press(key);
  await hasFocus(page.getByRole('group', { name: 'Diff' }));
  await page.goBack();
  await see(part('Needs you'), 'Asking');
  await page.keyboard.press('j');
  await hasFocus(page.getByRole('link', { name: 'Moved' }));
  for (const [key, confirm] of [
    ['m', /^Merge [0-9a-f]{7}$/],
    ['M', 'Merge 2 runs'],
  ] as const) {
    await page.keyboard.press(key);
    await button(dialog(page), confirm).waitFor();
    await page.keyboard.press('Escape');
    await hasFocus(page.getByRole('link', { name: 'Moved' }));
  }

  await press(page, 'Merge all 2');
  await button(dialog(page), 'Merge 2 runs').waitFor();
  await moved.act('revise', { message: 'Say more.' });
  await see(dialog(page), 'Left out');
  await press(dialog(page), 'Merge 1 run');
  await see(part('Landed'), 'Plain');
  for (const run of [moved, unchecked, other]) await run.reach('ready');

  await world.admin.trpc.batches.limit.mutate({ batch: 'friday', usd: 2 });
  await press(part('Needs you'), 'Answer');
  await dialog(page).getByRole('textbox').first().fill('Euros.');
  await dialog(page).locator('[type=submit]').click();
  await press(page, 'Raise the limit');
  await press(dialog(page), 'Set limit');
  await asking.reach('ready');

  await page.getByRole('banner').getByRole('link', { name: 'Runs' }).click();
  await page.getByLabel('Batch').selectOption('monday');
  await row(page, 'Asking').waitFor({ state: 'detached' });
  expect(await page.getByRole('article').count()).toBe(1);
});

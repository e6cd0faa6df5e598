import { expect } from 'vitest';
import { until } from '../support/index.ts';
import { button, flawsOf, press, row, see, test } from './dashboard.ts';

test('a list that is loaded in part counts, finds, selects and follows every run', async ({ world, open }) => {
  await world.start();
  await world.admin.trpc.machine.pauseIntake.mutate({ paused: true });
  const runs = [];
  for (let n = 1; n <= 9; n++)
    runs.push(await world.submit({ title: `Task no${n}`, batch: n === 8 ? 'late' : undefined }));
  const page = await open('/agents');
  await see(page, 'Agents');
  // Pages of two runs, in place of a hundred.
  await page.route(/runs\.groups/, (route) => route.continue({ url: route.request().url().replace('%3A100', '%3A2') }));
  await page.goto(world.server.url);
  const shows = (...numbers: number[]) =>
    until(`the rows ${numbers}`, async () => {
      const rows = await page.getByRole('article').allInnerTexts();
      return String(rows.map((text) => /no(\d)/.exec(text)?.[1])) === String(numbers);
    });
  const heading = (name: string) => page.getByRole('heading', { name, exact: true }).waitFor();
  await shows(1, 2);
  await heading('Waiting 9');
  expect(await flawsOf(page)).toEqual([]);

  // Runs that were never loaded change.
  await runs[8].act('stop');
  await runs[6].act('prioritize');
  await shows(7, 1, 2, 9);
  await heading('Waiting 8');

  await page.getByLabel('Batch').selectOption('late');
  await shows(8);
  await page.getByLabel('Batch').selectOption('');
  await page.getByPlaceholder('Filter runs').fill('NO6 task');
  await shows(6);
  await heading('Waiting 1');
  await page.getByPlaceholder('Filter runs').fill('');
  await shows(7, 1, 2, 9);

  await row(page, 'Task no2').getByRole('link').first().focus();
  await page.keyboard.press('j');
  await shows(7, 1, 2, 3, 4, 9);
  await row(page, 'Task no3').locator('a:focus').waitFor();
  await press(page, /Show 3 more/);
  await shows(7, 1, 2, 3, 4, 5, 6, 9);

  // After a lost connection, what was loaded stays, and a run that came meanwhile is added.
  await press(page, /Show 1 more/);
  await shows(7, 1, 2, 3, 4, 5, 6, 8, 9);
  await world.server.kill();
  await see(page, 'Connection lost');
  await world.server.start();
  await page.getByText('Connection lost').waitFor({ state: 'detached' });
  const latecomer = await world.submit({ title: 'Task no0' });
  await shows(7, 1, 2, 3, 4, 5, 6, 8, 0, 9);
  await latecomer.act('stop');
  await latecomer.act('archive');

  await page.reload();
  await shows(7, 1, 9);
  await page.keyboard.press('Control+k');
  await page.getByPlaceholder('Find a run').fill('no5');
  await page.getByRole('option', { name: /Task no5/ }).click();
  await heading('Task no5');
  await page.keyboard.press('k');
  await heading('Task no4');

  await page.getByRole('link', { name: 'Runs' }).first().click();
  await page.getByLabel('Select all in Waiting').click();
  await see(page, '8 selected');
  expect(await button(page, /Show \d+ more/).count()).toBe(0);
});

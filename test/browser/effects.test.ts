// A dialog says what the engine would do, to the run as the operator saw it.
import type { Page } from 'playwright-core';
import { expect } from 'vitest';
import { type AgentCall, fields, never } from '../support/index.ts';
import { button, decision, dialog, flawsOf, press, row, see, test } from './dashboard.ts';
import { submitDisputed, submitEndless } from './stories.ts';

const ONE_LENS = { review: { policy: 'diff_only' } } as const;

/** The text of the error that a field is marked with. */
async function errorAt(page: Page, label: string): Promise<string> {
  const field = page.getByLabel(label).and(page.locator('[aria-invalid=true]'));
  const [id] = (await field.getAttribute('aria-describedby'))?.split(' ') ?? [];
  return page.locator(`[id="${id}"]`).innerText();
}

async function beginBulk(page: Page, action: string, titles: string[]): Promise<void> {
  for (const title of titles) await row(page, title).getByRole('checkbox').check();
  await press(page.getByRole('toolbar', { name: 'Selected runs' }), action);
}

test('an answer is not applied to a newer question, even by a page that has not heard of it', async ({
  world,
  open,
}) => {
  await world.start();
  const asks = (question: string) => () => ({ status: 'blocked', question });
  const run = await world.submit(
    {},
    { implement: asks('Which **currency**, `EUR`?'), rework: asks('May I drop the table?') },
  );
  await run.reach('agent_blocked');
  const page = await open();
  await see(page.getByRole('article'), 'Which currency, EUR?');
  await press(page.getByRole('article'), 'Answer');
  await dialog(page).getByLabel('Your answer').fill('Yes');
  await see(dialog(page), 'Sends your answer to the writer');
  await page.route('**/runs.revise*', async (route) => {
    await run.act('revise', { message: 'Euros' });
    await run.until('the next question', ({ detail }) => detail?.includes('drop the table'));
    await route.continue();
  });
  await press(dialog(page), 'Answer');
  await see(dialog(page), 'The run has a newer question');
  expect(fields((await run.get()).revisions, 'message')).toEqual(['Euros']);
});

test('a steer that is sent again after a lost reply arrives once', async ({ world, open }) => {
  await world.start();
  const run = await submitEndless(world, 'Round invoices');
  await run.call('implement');
  const page = await open(`/runs/${run.id}/transcript`);
  await page.route('**/runs.steer*', (route) => route.fetch().then(() => route.abort()), { times: 1 });
  const box = page.getByLabel('Message to the working agent');
  await box.fill('Mind the refunds');
  await press(page, 'Send');
  await see(page, 'The server did not answer');
  await page.reload();
  await box.fill('Mind the refunds');
  await press(page, 'Send');
  await expect.poll(() => box.inputValue()).toBe('');
  expect((await run.get()).steers).toHaveLength(1);
});

test('Clear does not come first after an adjudication, and says what it overrules and lands', async ({
  world,
  open,
}) => {
  await world.start({ deliver: 'merge' });
  const run = await submitDisputed(world, 'Round invoices');
  const page = await open();
  await see(row(page, 'Round invoices'), 'an adjudicator agreed');
  await button(row(page, 'Round invoices'), 'Extend').waitFor();
  await page.getByRole('link', { name: 'Round invoices' }).first().click();
  await press(decision(page), 'Clear');
  for (const text of ['Overrules the adjudicator', /Lands \w{7} on main/]) await see(dialog(page), text);
  expect(await flawsOf(page)).toEqual([]);
  await dialog(page).getByRole('textbox').fill('Fine for now');
  await press(dialog(page), /^Clear/);
  await dialog(page).waitFor({ state: 'detached' });
  await see(page, /Lands \w{7} on main/);
  await run.reach('merged');
});

test('Extend adds only what was typed, and says when that is too little', async ({ world, open }) => {
  await world.start();
  const implement = (call: AgentCall) => call.spend({ costUsd: 3 }).then(never);
  const run = await world.submit({ settings: { budget: { usd: 1 } } }, { implement });
  await run.reach('budget');
  const page = await open(`/runs/${run.id}`);
  await press(decision(page), 'Extend');
  await see(dialog(page), 'at least another $2.01');
  const dollars = dialog(page).getByLabel('Add to cost');
  await dollars.pressSequentially('1');
  await see(dialog(page), /The run is still held.*another \$1\.01/);
  await dollars.fill('1e30');
  expect(await errorAt(page, 'Add to cost')).toMatch(/^Cost: must be a number/);
  await dollars.fill('2000000');
  await expect.poll(() => errorAt(page, 'Add to cost')).toBe('Cost: must be at most 1,000,000.');
  expect(await button(dialog(page), /^Extend/).isDisabled()).toBe(true);
  await dollars.fill('2,50');
  await see(dialog(page), 'new limit $3.50');
  expect(await flawsOf(page)).toEqual([]);
  const before = (await run.get()).budget;
  await press(dialog(page), /^Extend/);
  expect((await run.until('more', ({ budget }) => budget.usd !== 1)).budget).toEqual({ ...before, usd: 3.5 });
});

test('a bulk Merge leaves out a run whose head has moved, before it is sent', async ({ world, open }) => {
  await world.start();
  const [kept, moved] = await Promise.all(
    ['Add refunds', 'Add invoices'].map((title) => world.submit({ title, settings: ONE_LENS })),
  );
  const [{ head }] = await Promise.all([moved.reach('ready'), kept.reach('ready')]);
  const page = await open();
  await beginBulk(page, 'Merge', ['Add refunds', 'Add invoices']);
  for (const text of [head.slice(0, 7), 'Lands its head on main']) await see(dialog(page), text);
  await moved.act('revise', { message: 'One more thing' });
  await moved.until('a new head', (now) => now.head !== head && now.state === 'ready');
  await see(dialog(page), `Left out. The head moved from ${head.slice(0, 7)}`);
  expect(await flawsOf(page)).toEqual([]);
  await press(dialog(page), 'Merge 1 run');
  await kept.reach('merged');
  expect((await moved.get()).state).toBe('ready');
});

test('errors stand at their fields, under their labels', async ({ world, open }) => {
  await world.start();
  const page = await open('/new');
  await press(page, 'Start run');
  expect(await errorAt(page, 'Task')).toBe('Task: must not be empty.');
  expect(await errorAt(page, 'Repository')).toBe('Repository: must not be empty.');
  await page.getByLabel('Task', { exact: true }).fill('Round the totals');
  await page.getByLabel('Repository').fill(world.repo.path);
  await page.getByText('Policy and budget').click();
  await page.getByLabel('Cost limit').fill('0');
  await press(page, 'Start run');
  expect(await errorAt(page, 'Cost limit')).toBe('Cost limit: must be more than 0.');
  expect(await flawsOf(page)).toEqual([]);
  await page.getByLabel('Cost limit').fill('2,50');
  await page.getByLabel('Base', { exact: false }).first().fill('nowhere');
  await press(page, 'Start run');
  expect(await errorAt(page, 'Base (optional)')).toContain('"nowhere" is not a branch');

  await page.goto(`${world.server.url}/settings`);
  await press(page, 'New token');
  await dialog(page).getByLabel('Name').fill('admin');
  await press(dialog(page), 'Create token');
  expect(await errorAt(page, 'Name')).toContain('already a token named');
});

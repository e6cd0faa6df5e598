import { expect } from 'vitest';
import { latch, never } from '../support/index.ts';
import { button, decision, dialog, press, row, see, showTab, test } from './dashboard.ts';
import { submitDisputed, submitEndless } from './stories.ts';

test('a run is created, watched, steered, extended while live, and stopped', async ({ world, open }) => {
  const speak = latch();
  world.script = {
    async implement(call) {
      await call.emit({ type: 'text', text: 'Reading the tests' });
      await speak.opened;
      await call.emit({ type: 'tool', name: 'edit', summary: 'src/totals.ts' });
      await never();
    },
  };
  await world.start({ heartbeat: '200ms' });
  const page = await open('/new');
  await page.getByLabel('Task', { exact: true }).fill('Round the totals');
  await page.getByLabel('Acceptance criteria').fill('- Cents are kept\n- Tests pass');
  await page.getByLabel('Repository').fill(`${world.folder}/nowhere`);
  await press(page, 'Start run');
  await see(page.getByRole('alert'), 'nowhere');
  await page.getByLabel('Repository').fill(world.repo.path);
  await page.getByText('Policy and budget').click();
  await page.getByLabel('Cost limit').fill('3');
  await press(page, 'Start run');

  await showTab(page, 'Transcript');
  const run = world.run(page.url().split('/')[4]);
  const transcript = page.getByRole('group', { name: 'Transcript' });
  await see(transcript, 'Reading the tests');
  speak.open();
  await see(transcript, 'src/totals.ts');
  await page.getByLabel('Message to the working agent').fill('Mind the refunds');
  await press(page, 'Send');
  await run.until('the steer', ({ steers }) => steers[0]?.message === 'Mind the refunds');

  await press(page, 'Extend');
  await press(dialog(page), '+$10');
  await see(dialog(page), 'new limit $13');
  await press(dialog(page), /^Extend/);
  const extended = await run.until('a higher limit', ({ budget }) => budget.usd === 13);
  expect(extended.state).toBe('running');
  expect(extended.acceptance.map(({ text }) => text)).toEqual(['Cents are kept', 'Tests pass']);

  await press(page, 'Stop');
  await dialog(page).getByLabel('Reason').press('Control+Enter');
  await see(page, /^Stopped$/);
  expect((await run.get()).state).toBe('stopped');
});

test('the ceiling shows both sides, and of two operators who clear it the second learns what happened', async ({
  world,
  open,
}) => {
  await world.start();
  const run = await submitDisputed(world, 'Round invoices');
  const { token } = await world.member('lead', 'operator');
  const [first, second] = await Promise.all([open(`/runs/${run.id}`, { token }), open()]);
  const card = decision(first);
  for (const text of [
    'asked for changes twice',
    'Cents are dropped',
    'Prices are whole cents already',
    'Prices are in dollars here.',
  ])
    await see(card, text);
  await expect.poll(() => first.title()).toBe('(1) Round invoices · Countersign');

  await press(row(second, 'Round invoices'), 'More actions');
  await second.getByRole('menuitem', { name: 'Clear' }).click();
  await dialog(second).getByRole('textbox').fill('Too late');
  await press(card, 'Clear');
  const { head } = await run.get();
  for (const text of [head, 'echo all good', 'Cents are dropped']) await see(dialog(first), text);
  expect(await button(dialog(first), /^Clear/).isDisabled()).toBe(true);
  await dialog(first).getByRole('textbox').fill('Fine for now');
  await press(dialog(first), /^Clear/);

  expect((await run.reach('ready')).clearances).toMatchObject([{ by: 'lead', head, reason: 'Fine for now' }]);
  await see(dialog(second), 'lead cleared the head');
  expect(await button(dialog(second), /^Clear/).isDisabled()).toBe(true);
});

test('Clear disables itself when the head moves under it', async ({ world, open }) => {
  await world.start();
  const run = await world.submit({ settings: { review: { approval: 'required' } } });
  const { head } = await run.reach('approval_required');
  const page = await open(`/runs/${run.id}`);
  await press(page, 'Clear');
  await dialog(page).getByRole('textbox').fill('Looks right');
  await run.act('revise', { message: 'One more thing' });
  await run.until('a new head to approve', (now) => now.head !== head && now.reason === 'approval_required');
  await see(dialog(page), `The head moved from ${head.slice(0, 7)}`);
  expect(await button(dialog(page), /^Clear/).isDisabled()).toBe(true);
  await dialog(page).getByRole('textbox').press('Control+Enter');
  expect((await run.get()).clearances).toEqual([]);
});

test('comments on lines of the diff reach the writer as one revision', async ({ world, open }) => {
  await world.start();
  const run = await submitDisputed(world, 'Round invoices');
  const page = await open(`/runs/${run.id}/changes`);
  await see(page.getByRole('group', { name: 'Diff' }), 'Cents are dropped');
  await page.locator('[data-column-number="2"]').first().click();
  await page.getByLabel('Comment on line 2').fill('Say why');
  await press(page, 'Add comment');
  await button(page, 'Comment on src/invoice.ts').press('Enter');
  await page.getByLabel('Comment on this file').fill('Use integers');
  for (const key of ['Tab', '0', 'Enter']) await page.keyboard.press(key);
  await see(page, 'Line: must be at least 1.');
  for (const key of ['Backspace', '3', 'Enter']) await page.keyboard.press(key);
  await see(page, 'Your comment on line 3');
  await page.reload();
  await press(page, 'Revise with 2 comments');
  await press(dialog(page), /^Revise/);
  expect((await run.call('rework', 2)).brief).toContain('Use integers');
  expect((await run.get()).revisions.map(({ comments }) => comments)).toEqual([
    [
      { file: 'src/invoice.ts', line: 2, text: 'Say why' },
      { file: 'src/invoice.ts', line: 3, text: 'Use integers' },
    ],
  ]);
});

test('failing checks are waived on their own, or mended by reconfiguring', async ({ world, open }) => {
  await world.start();
  const request = { settings: { verify: ['echo two tests fail; exit 1'], fixAttempts: 0 } };
  const [waived, mended] = await Promise.all([world.submit(request), world.submit(request)]);
  const page = await open(`/runs/${waived.id}`);
  await see(decision(page).getByRole('group', { name: 'Output' }), 'two tests fail');
  await press(page, 'Clear');
  await dialog(page).getByLabel('Only the checks').check();
  await dialog(page).getByRole('textbox').fill('Known to be broken');
  await press(dialog(page), /^Clear/);
  const { clearances, reviews } = await waived.reach('ready');
  expect([clearances[0].covers, reviews.length]).toEqual(['checks', 2]);

  await page.goto(`${world.server.url}/runs/${mended.id}`);
  await press(page, 'Reconfigure');
  await dialog(page).getByLabel('Check commands').fill('true');
  await press(dialog(page), /^Reconfigure/);
  expect((await mended.reach('ready')).settings.verify).toEqual(['true']);
});

test('the list pauses intake, reorders the queue, filters by its address and stops in bulk', async ({
  world,
  open,
}) => {
  await world.start({ concurrency: 1 });
  const page = await open();
  await page.getByRole('switch', { name: 'Pause new work' }).click();
  await see(page, 'New work is paused');
  const runs = [];
  for (const title of ['Fix 404 page', 'Add refunds', 'Add invoices']) runs.push(await submitEndless(world, title));
  await press(row(page, 'Add invoices'), 'Move to front');
  await see(page, 'Moves the run to the front');
  await page.getByRole('switch', { name: 'Pause new work' }).click();
  await runs[2].call('implement');

  await page.getByLabel('Filter runs').fill('404');
  await page.waitForURL(/\?q=404$/);
  await page.reload();
  await row(page, 'Fix 404 page').waitFor();
  expect(await page.getByRole('article').count()).toBe(1);

  await page.getByLabel('Filter runs').fill('add');
  for (const title of ['Add refunds', 'Add invoices']) await page.getByLabel(`Select ${title}`).check();
  await press(page.getByRole('toolbar'), /^Stop/);
  await press(dialog(page), 'Stop 2 runs');
  await Promise.all([runs[0].reach('running'), runs[1].reach('stopped'), runs[2].reach('stopped')]);
});

import type { Page } from 'playwright-core';
import { expect } from 'vitest';
import { fields, never, type World } from '../support/index.ts';
import { flawsOf, PHONE, press, see, test } from './dashboard.ts';
import { submitEndless } from './stories.ts';

const checklist = (...steps: string[]) =>
  `# Tidy up\n\n${steps.map((step, n) => `### Step ${n + 1}: ${step}\n\n- [ ] Do it\n\n`).join('')}## Acceptance criteria\n\n- Nothing is left over\n`;

const task = (page: Page) => page.getByLabel('Task', { exact: true });

async function start(world: World, page: Page) {
  await press(page, 'Start run');
  await page.waitForURL('**/runs/*');
  return world.run(page.url().split('/runs/')[1]).get();
}

test('New run shows the budget, settings and criteria that the run gets', async ({ world, open }) => {
  world.script = { implement: never };
  await world.start();
  const repo = world.newRepo({
    'countersign.yaml': 'review: { rounds: 7 }',
    'src/a.txt': 'a',
    'lib/countersign.yaml': 'verify: no-such-tool',
  });
  const first = await world.submit({ repo: repo.path, title: 'Add the table' });
  repo.write({ 'src/a.txt': 'edited' });
  const page = await open('/new');
  await see(page, 'up to 7 review rounds');
  await see(page, 'The checkout has uncommitted changes in src/a.txt.');
  await page.getByLabel('Repository').fill(`${repo.path}/lib`);
  await see(page, 'call no-such-tool, which the server does not find');
  await page.getByLabel('Repository').fill(`${repo.path}/src`);
  await page.getByRole('radio', { name: /^Planned/ }).check();
  await see(page, 'adds $12.50, 1h, 30 calls. Five tasks get $75');

  await page.getByRole('radio', { name: /^Checklist/ }).check();
  await task(page).fill('Tidy up');
  await see(page, 'A checklist needs steps');
  await task(page).fill(checklist('Sort', 'Sweep', 'Dust'));
  await page.getByLabel('Acceptance criteria').fill('It shines');
  await see(page, 'up to 7 review rounds · $50 · 4h');
  await see(page.getByRole('listitem'), 'Nothing is left over');
  await page.getByLabel('Start after').selectOption(first.id);
  expect(await flawsOf(page)).toEqual([]);

  const run = await start(world, page);
  expect(run).toMatchObject({ after: [first.id], budget: { usd: 50 }, settings: { review: { rounds: 7 } } });
  await see(page.getByTitle('The folder that the task was given in'), 'src');
  expect(fields(run.acceptance, 'text')).toEqual(['It shines', 'Nothing is left over']);
  const settings = await world.admin.trpc.machine.settings.query({ repo: `${repo.path}/src` });
  expect(settings.run.review.rounds).toBe(7);
});

test('a setting passes to no other repository, Cancel discards it, and a viewer gets no form', async ({
  world,
  open,
}) => {
  await world.start();
  await submitEndless(world, 'Add the table');
  const page = await open('/new');
  await page.getByText('Policy and budget').click();
  await page.getByLabel('Review', { exact: true }).selectOption('off');
  await page.getByLabel('Repository').fill(world.newRepo().path);
  await see(page, 'up to 3 review rounds');
  await page.getByLabel('Repository').fill(world.repo.path);
  await see(page, '· no review');
  await press(page, 'Cancel');
  await page.getByRole('banner').getByRole('link', { name: 'New run' }).click();
  await see(page, 'up to 3 review rounds');

  const viewer = await open('/new', { token: (await world.member('reader', 'viewer')).token });
  await see(viewer, 'Only an operator can start a run');
  expect(await task(viewer).count()).toBe(0);
});

test('Rerun opens New run with the task to edit, and keeps what the form does not show', async ({ world, open }) => {
  world.script = { implement: never };
  await world.start();
  const old = await world.submit({
    title: 'Tidy the shed',
    mode: 'checklist',
    task: checklist('Sort'),
    scope: ['shed'],
    settings: { env: { KEY: 'made-up' }, review: { quorum: 2 } },
  });
  await old.act('reject');
  const page = await open(`/runs/${old.id}`, { viewport: PHONE });
  await press(page, 'Rerun');
  expect(await task(page).inputValue()).toBe(checklist('Sort'));
  await task(page).fill(checklist('Sort', 'Sweep'));
  await page.getByText('Policy and budget').click();
  await page.getByLabel('Review rounds').fill('5');
  await see(page, 'up to 5 review rounds · $37.50');
  expect(await flawsOf(page)).toEqual([]);

  const run = await start(world, page);
  expect(run).toMatchObject({
    title: 'Tidy the shed',
    scope: ['shed'],
    acceptance: [{ text: 'Nothing is left over' }],
    settings: { env: { KEY: '(hidden)' }, review: { quorum: 2, rounds: 5 } },
  });
  expect(fields(run.checklist, 'stepTitle')).toEqual(['Sort', 'Sweep']);
  expect(fields(await old.events('operator_action'), 'action')).toEqual(['reject', 'rerun']);
});

test('New run names writers and reviewers in order, and shows an impossible choice at its field', async ({
  world,
  open,
}) => {
  world.script = { implement: never };
  await world.start();
  const page = await open('/new');
  await page.getByLabel('Repository').fill(world.repo.path);
  await task(page).fill('Round the totals');
  await page.getByText('Policy and budget').click();
  for (const name of ['senior', 'judge']) await page.getByLabel('Writers', { exact: true }).selectOption(name);
  await page.getByLabel('Reviewers', { exact: true }).selectOption('senior');
  await press(page, 'Start run');
  await see(page, /^Reviewers: Review needs 1 agent other than the writer, senior, and the run names only senior/);
  expect(await flawsOf(page)).toEqual([]);

  await press(page.getByRole('list', { name: 'Order of the writers' }), 'Remove senior');
  await see(page, 'judge writes · senior reviews');
  expect((await start(world, page)).settings).toMatchObject({ writers: ['judge'], review: { reviewers: ['senior'] } });
});

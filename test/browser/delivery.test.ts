import { expect, onTestFinished } from 'vitest';
import { deliver, GitHubStandIn } from '../support/github/index.ts';
import { submitPlanned } from '../support/plans.ts';
import { decision, dialog, flawsOf, PHONE, press, row, see, test } from './dashboard.ts';

test('a plan is approved, and its work merged once what stood in the way is gone', async ({ world, open }) => {
  await world.start();
  const run = await submitPlanned(world, {}, { plan: { approval: 'required' } });
  await run.reach('plan_approval');
  const page = await open(`/runs/${run.id}/plan`, { viewport: PHONE });
  await see(page, 'The pieces are made.');
  expect(await flawsOf(page)).toEqual([]);
  expect(await page.locator('#tabs').evaluate((tabs) => tabs.scrollWidth <= tabs.clientWidth)).toBe(true);
  await press(decision(page), 'Approve plan');
  await see(dialog(page), 'Piece 1');
  await press(dialog(page), /^Approve plan/);
  const { head } = await run.reach('ready');

  world.repo.write({ 'T-1.txt': 'mine\n' });
  await press(page, /^Merge/);
  await press(dialog(page), `Merge ${head.slice(0, 7)}`);
  await see(decision(page), 'T-1.txt');
  world.repo.git('clean', '--force');
  await press(decision(page), 'Resume');
  await press(dialog(page), /^Resume/);
  await see(page, /^Merged$/);
  expect(world.repo.read('main', 'T-1.txt')).toBe('made');
});

test('a pull request is linked with the state of its CI, and merged from the page', async ({ world, open }) => {
  const github = await new GitHubStandIn(world).open();
  onTestFinished(() => github.close());
  const project = github.newProject();
  project.checks = () => [{ name: 'test', conclusion: 'success' }];
  await world.start(github.settings());
  const run = await deliver(world, project, { title: 'Round invoices' });
  const { pullRequest } = await run.reach('ready');
  const page = await open();
  const name = /Pull request, open.*#1.*Its CI passed/;
  expect(await row(page, 'Round invoices').getByRole('link', { name }).getAttribute('href')).toBe(pullRequest?.url);
  await page.getByRole('link', { name: 'Round invoices' }).first().click();
  await page.getByRole('heading', { level: 1, name: 'Round invoices' }).waitFor();
  expect(await page.getByRole('link', { name }).getAttribute('href')).toBe(pullRequest?.url);
  await press(page, /^Merge/);
  await see(dialog(page), 'Merges pull request #1');
  await press(dialog(page), /^Merge/);
  await page.getByRole('link', { name: 'Pull request, merged' }).waitFor();
});

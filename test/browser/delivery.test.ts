import { writeFileSync } from 'node:fs';
import { expect, onTestFinished } from 'vitest';
import { deliver, GitHubStandIn } from '../support/github/index.ts';
import { type AgentCall, latch } from '../support/index.ts';
import { submitPlanned } from '../support/plans.ts';
import { addRemote } from '../support/remote.ts';
import { decision, dialog, flawsOf, PHONE, press, row, see, showTab, test } from './dashboard.ts';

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

test("a pull request's run is followed through its CI and a maintainer's request, and merged", async ({
  world,
  open,
}) => {
  const github = await new GitHubStandIn(world).open();
  onTestFinished(() => github.close());
  const project = github.newProject();
  project.checks = () => [{ name: 'test', conclusion: null }];
  await world.start(github.settings());
  const fixing = latch();
  const fix = (call: AgentCall) => fixing.opened.then(call.change);
  const run = await deliver(world, project, { title: 'Round invoices' }, { fix });
  const { pullRequest } = await run.reach('forge_checks');
  const page = await open();
  const link = (ci: string) => page.getByRole('link', { name: new RegExp(`Pull request, open.*#1.*Its CI ${ci}`) });
  await see(row(page, 'Round invoices'), 'Waiting for the checks of pull request #1');
  expect(await link('is running').getAttribute('href')).toBe(pullRequest?.url);
  await row(page, 'Round invoices').getByRole('link', { name: 'Round invoices' }).click();
  await page.getByRole('heading', { level: 1, name: 'Round invoices' }).waitFor();

  project.checks = (nth) => [{ name: 'test', conclusion: nth === 1 ? 'failure' : 'success' }];
  await link('failed').waitFor();
  fixing.open();
  await see(page, 'Pull request #1 waits for someone to merge it.');
  expect(await link('passed').getAttribute('href')).toBe(pullRequest?.url);
  expect(await flawsOf(page)).toEqual([]);

  project.review('maintainer', 'CHANGES_REQUESTED', 'Name the currency.');
  await run.call('rework');
  const { head } = await run.reach('ready');
  await showTab(page, 'Rounds');
  await see(page, 'Name the currency.');
  await see(page, new RegExp(`^${head.slice(0, 7)} had no checks`));
  await press(page, /^Merge/);
  await see(dialog(page), /pull request #1/i);
  await press(dialog(page), /^Merge/);
  await page.getByRole('link', { name: 'Pull request, merged' }).waitFor();
  expect(project.pull.merge?.sha).toBe(head);
});

test('a pushed branch links to the merge request that its remote offers', async ({ world, open }) => {
  const link = 'https://git.example/ledger/compare/main...work';
  addRemote(world).hook('post-receive', `echo 'Create a new pull request: ${link}'`);
  await world.start();
  const run = await world.submit({ title: 'Round invoices', settings: { deliver: 'push' } });
  await run.reach('ready');
  const page = await open(`/runs/${run.id}`, { viewport: PHONE });
  await see(page, 'Its branch is pushed to origin');
  expect(await page.getByRole('link', { name: 'Merge request' }).getAttribute('href')).toBe(link);
  expect(await flawsOf(page)).toEqual([]);
});

test('the merge queue shows its group and who waits, and a run is moved up in it', async ({ world, open }) => {
  await world.start();
  const go = world.scratch('go');
  const verify = [`test ! -e moved.txt || until test -e ${go}; do sleep 0.05; done`];
  const runs = await Promise.all(
    ['Round invoices', 'Export by year', 'Mask card numbers'].map((title) =>
      world.submit(
        { title, settings: { review: { policy: 'off' }, verify } },
        { implement: (call) => call.write(title, '') },
      ),
    ),
  );
  const ready = await Promise.all(runs.map((run) => run.reach('ready')));
  world.repo.commit({ 'moved.txt': '' });
  const page = await open();
  const queue = page.locator('section', { has: page.getByRole('heading', { name: 'Merge queue' }) });
  for (const [place, run] of runs.entries()) {
    await run.act('merge', { head: ready[place].head });
    await see(queue, 'Checking 1 run on main');
    await see(queue, ready[place].title);
  }
  expect(await flawsOf(page)).toEqual([]);
  await press(queue, 'Move to front: Mask card numbers');
  await expect.poll(() => queue.innerText(), { timeout: 20_000 }).toMatch(/Waiting.*Mask card.*Export by year/is);
  writeFileSync(go, '');
  await queue.waitFor({ state: 'detached' });
  await runs[1].reach('merged');
});

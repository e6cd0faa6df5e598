import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { never, writeFiles } from '../support/index.ts';
import { flawsOf, PHONE, press, row, see, test } from './dashboard.ts';

const userStories = ['Store', 'Export', 'Print', 'Send'].map((title, n) => ({
  id: `US-${n}`,
  title,
  priority: n,
  passes: false,
  acceptanceCriteria: ['It works'],
}));

test('a list is pasted or named, shown, unticked and started', async ({ world, open }) => {
  world.script = { implement: never };
  await world.start();
  const repo = world.newRepo({ 'prd.json': JSON.stringify({ userStories }) });
  writeFiles(world.folder, { 'private.md': '- [ ] Not for operators' });
  symlinkSync(join(world.folder, 'private.md'), join(repo.path, 'link.md'));
  const page = await open('/new');
  await page.getByRole('link', { name: 'Start runs from a list' }).click();
  await see(page, 'Paste');
  await page.getByLabel('Repository').fill(repo.path);
  const list = page.getByLabel('List', { exact: true });
  await list.fill('- [ ] One\n- [?] Two');
  await see(page, ':2: [?] does not say whether this is done');
  await list.fill('- [x] Old\n- [ ] <b>One</b>\n- [-] Two');
  await see(page, 'Read 1 task from a Markdown list; 1 done, 1 left out.');
  await page.getByRole('checkbox', { name: '<b>One</b>' }).waitFor();

  await press(page, 'Path');
  await page.getByLabel('Path of the list').fill('link.md');
  await see(page, 'link.md is outside the repository');
  await page.getByLabel('Path of the list').fill('prd.json');
  await page.getByRole('checkbox', { name: 'Export' }).uncheck();
  await see(page, 'Start 1 run');
  await page.getByRole('checkbox', { name: 'Print' }).check();
  await see(page, 'Starts without the work of “Export”');
  await page.getByRole('combobox', { name: 'Batch' }).fill('friday');
  await page.getByLabel('Dollars for all its runs').fill('12.50');
  await page.setViewportSize(PHONE);
  expect(await flawsOf(page)).toEqual([]);

  await press(page, 'Start 2 runs');
  await row(page, 'Print').waitFor();
  const { runs } = await world.admin.trpc.runs.list.query({ batch: 'friday' });
  expect((await world.admin.trpc.batches.list.query()).batches).toMatchObject([{ runs: 2, limitUsd: 12.5 }]);
  expect(runs.map(({ title }) => title)).toEqual(['Print', 'Store']);
  expect(await world.run(runs[0].id).get()).toMatchObject({ after: [runs[1].id], acceptance: [{ text: 'It works' }] });
});

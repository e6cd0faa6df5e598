import { join } from 'node:path';
import { expect } from 'vitest';
import { writeFiles } from '../support/index.ts';
import { dialog, flawsOf, press, see, test } from './dashboard.ts';

test('a run is taken over, handed back, restored and followed up from its page', async ({ world, open }) => {
  await world.start();
  const run = await world.submit({}, { implement: () => ({ status: 'blocked', question: 'Which currency?' }) });
  await run.reach('agent_blocked');
  const worktree = join(world.home, 'worktrees', run.id);
  const page = await open(`/runs/${run.id}`);
  await see(page, worktree);
  await press(page, 'Take over');
  await press(dialog(page), 'Take over');
  await see(page, 'admin has the worktree');
  await dialog(page).waitFor({ state: 'detached' });
  expect(await flawsOf(page)).toEqual([]);

  writeFiles(worktree, { 'euros.txt': 'by hand\n' });
  await press(page, 'Hand back');
  await see(dialog(page), "asks the writer's question again");
  await dialog(page).getByRole('switch').click();
  await see(dialog(page), 'No writer goes on');
  await press(dialog(page), 'Hand back');
  expect(world.repo.read((await run.reach('ready')).head, 'euros.txt')).toBe('by hand');

  await run.act('reject');
  await run.act('archive');
  await press(page, 'Restore');
  await see(page, worktree);
  await press(page, 'Follow up');
  await dialog(page).getByLabel('What to do next').fill('Use dollars.');
  await press(dialog(page), 'Follow up');
  await page.getByRole('heading', { name: 'Use dollars.' }).waitFor();
  await see(page, 'Follows up');
});

test('a review that is switched off gets no tick while the run is taken over', async ({ world, open }) => {
  await world.start();
  const run = await world.submit({ settings: { review: { policy: 'off' } } });
  await run.reach('ready');
  await run.act('take-over');
  const page = await open(`/runs/${run.id}`);
  await see(page, 'admin has the worktree');
  const review = page.getByRole('list', { name: 'Stages' }).getByRole('listitem').filter({ hasText: 'Review' });
  expect(await review.ariaSnapshot()).toContain('Skipped');
});

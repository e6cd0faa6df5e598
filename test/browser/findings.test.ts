import { expect } from 'vitest';
import { fields, latch, never } from '../support/index.ts';
import { plan, submitPlanned, task } from '../support/plans.ts';
import { decision, dialog, flawsOf, press, see, showTab, test } from './dashboard.ts';

test('one finding is waived from its own button, and a criterion is amended for the other', async ({ world, open }) => {
  await world.start();
  const findings = ['Rename the walrus', { text: 'Cents are dropped', criterion: 'AC-1' }];
  const run = await world.submit(
    { acceptance: ['Totals keep their cents'], settings: { review: { policy: 'diff_only', rounds: 1 } } },
    {
      review: (call) => (call.nth === 1 ? call.objection(...findings) : call.approval()),
      adjudicate: (call) => call.ruling('rejected'),
      rework: () => 'It does that already.',
    },
  );
  await run.reach('review_ceiling');
  const page = await open(`/runs/${run.id}`);
  await press(decision(page), 'Waive F-2');
  await dialog(page).getByRole('checkbox').first().and(page.locator(':checked')).waitFor();
  await press(dialog(page), 'Cancel');
  await press(decision(page), 'Waive F-1');
  await dialog(page).getByLabel('Reason').fill('The name is our own.');
  await see(dialog(page), 'F-2 still blocks it');
  expect(await flawsOf(page)).toEqual([]);
  await press(dialog(page), 'Waive F-1');
  await dialog(page).waitFor({ state: 'detached' });
  expect(fields((await run.reach('review_ceiling')).findings, 'status')).toEqual(['accepted', 'open']);
  const viewer = await open(`/runs/${run.id}/rounds`, { token: (await world.member('reader', 'viewer')).token });
  await see(viewer, 'The name is our own.');
  expect(await viewer.getByRole('button', { name: /Waive/ }).count()).toBe(0);

  await press(decision(page), 'Revise');
  await dialog(page).getByText('Amend the criteria').click();
  await dialog(page).getByLabel('AC-1').fill('Totals are whole dollars');
  await press(dialog(page), /^Revise/);
  await run.reach('ready');
  await see(page, 'with F-1 waived');
  await showTab(page, 'Rounds');
  await see(page, 'Changes requested, no longer counts');
  await see(page, 'AC-1 was amended from “Totals keep their cents” to “Totals are whole dollars”');
  expect(await flawsOf(page)).toEqual([]);
});

test('a ruling stands beside its own review only, and an answer that did not count says why', async ({
  world,
  open,
}) => {
  await world.start();
  const run = await world.submit(
    { settings: { review: { rounds: 1 } } },
    {
      review: (call) =>
        call.nth === 1 ? call.approval({ confidence: 'low', summary: 'I only skimmed it.' }) : call.objection(),
      adjudicate: (call) => call.ruling('cleared', 'The spec is met.'),
    },
  );
  await run.reach('no_verdict');
  await run.act('resume');
  await run.reach('review_ceiling');
  const page = await open(`/runs/${run.id}/rounds`);
  await see(decision(page), 'No adjudicator has seen these findings');
  expect(await decision(page).getByText('The spec is met.').count()).toBe(0);
  await see(page, "Adjudicator's clearance");
  await see(page, 'low confidence. It said: I only skimmed it.');
});

test('a planned run names its plan, its criteria, an intended failure and a stopped task', async ({ world, open }) => {
  await world.start();
  const planSeen = latch();
  const run = await submitPlanned(world, {
    plan: () => plan(task(1), task(2, { dependsOn: ['T-1'] }), task(3, { dependsOn: ['T-1', 'T-2'] })),
    review: (call) => planSeen.opened.then(() => call.approval()),
    implement: (call) => (call.nth === 1 ? { wrongTests: 'They want the wrong file.' } : never()),
  });
  await run.call('review');
  const page = await open(`/runs/${run.id}/plan`);
  await see(page, 'reviewing the plan');
  await see(page.locator('[aria-current="step"]'), 'Plan');
  await see(page, 'Every piece exists');
  await see(page, 'Covered by T-1, T-2, T-3');

  planSeen.open();
  await run.call('implement', 2);
  await see(page, 'disputed the tests');
  await see(page, 'They want the wrong file.');
  await run.act('stop');
  await see(page.getByLabel('Tasks and their dependencies'), 'Stopped');
  expect(await flawsOf(page)).toEqual([]);
  await showTab(page, 'Checks');
  await see(page, 'Failed as intended');
});

test('a reproduced finding shows its command, files and output, and outlasts a claim that it is fixed', async ({
  world,
  open,
}) => {
  await world.start();
  const reproduce = { command: 'sh cents.sh', files: { 'cents.sh': 'echo "<b>$((50 + 7)) is not 58</b>"; exit 1' } };
  const run = await world.submit(
    { settings: { review: { policy: 'diff_only', rounds: 2, escalate: false } } },
    {
      review: (call) => call.objection({ text: 'Cents are dropped', reproduce }),
      adjudicate: (call) => call.ruling('rejected'),
    },
  );
  await run.reach('review_ceiling');
  const page = await open(`/runs/${run.id}`);
  await see(decision(page), 'Reproduced');
  await decision(page).getByText('The reproduction of F-1').click();
  await see(decision(page), '<b>57 is not 58</b>');
  expect(
    await decision(page)
      .getByText(/No adjudicator/)
      .count(),
  ).toBe(0);
  expect(await flawsOf(page)).toEqual([]);
  expect(run.calls('review')).toHaveLength(1);
});

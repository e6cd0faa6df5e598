import type { Page } from 'playwright-core';
import { expect } from 'vitest';
import { DESKTOP, dialog, flawsOf, PHONE, press, see, showTab, test } from './dashboard.ts';
import { submitDisputed, submitEndless } from './stories.ts';

/** Each tab, with a text that shows once it has loaded. */
const TABS = {
  Timeline: 'submitted the task',
  Rounds: 'Findings by round',
  Changes: 'Summed first',
  Transcript: 'Prices are in dollars here."',
  Checks: 'echo all good',
  Cost: 'Context use',
};

const PAGES = {
  Activity: 'extended the run',
  Agents: 'Standard tier',
  Audit: 'extended the run',
  Settings: 'review.policy',
  'New run': 'review rounds',
};

async function expectFlawless(page: Page, name: string, text: string) {
  await see(page, text);
  expect.soft(await flawsOf(page), name).toEqual([]);
}

test.for([
  ['light', 'a laptop', DESKTOP],
  ['dark', 'a phone', PHONE],
] as const)(
  'in the %s theme on %s, no page breaks an axe rule or scrolls sideways',
  async ([colorScheme, , viewport], { world, open }) => {
    await world.start();
    const page = await open('/', { colorScheme, viewport });
    await expectFlawless(page, 'first visit', 'Run the sample');
    await (await submitEndless(world, 'Add refunds')).act('extend', { usd: 1 });
    await submitDisputed(world, `Round invoices in ${'very_long_name_'.repeat(8)}`);
    await expectFlawless(page, 'runs', 'ruled against');

    await page.getByRole('link', { name: /^Round invoices/ }).click();
    for (const [tab, text] of Object.entries(TABS)) {
      await showTab(page, tab);
      await expectFlawless(page, tab, text);
    }
    for (const [action, text] of [
      ['Clear', 'You accept'],
      ['Extend', 'it needs at least another review round'],
    ]) {
      await press(page, action);
      await expectFlawless(page, action, text);
      await press(dialog(page), 'Cancel');
    }
    for (const [name, text] of Object.entries(PAGES)) {
      await page.getByRole('banner').getByRole('link', { name }).click();
      await expectFlawless(page, name, text);
    }
  },
);

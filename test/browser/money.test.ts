import { expect } from 'vitest';
import { type AgentCall, never } from '../support/index.ts';
import { writeFiles } from '../support/repository.ts';
import { decision, dialog, flawsOf, press, see, showTab, test } from './dashboard.ts';

test('an estimate that a limit counts is shown beside a cost that stays unknown', async ({ world, open }) => {
  await world.start({ dailyUsd: 100 });
  const implement = (call: AgentCall) => call.spend({ inputTokens: 2_600_000, outputTokens: 0 }).then(never);
  const run = await world.submit({}, { implement });
  await run.reach('budget');
  const page = await open('/');
  await see(page, 'No price: limits count an estimate of $26.00');
  expect(await page.getByText('Spent today').locator('..').innerText()).toContain('unknown of $100');

  await page.goto(`${world.server.url}/runs/${run.id}`);
  await showTab(page, 'Cost');
  await see(page, /is not in the total.*Set agents.junior.price/);
  expect(await flawsOf(page)).toEqual([]);
  await press(decision(page), /Extend/);
  await see(dialog(page), 'an estimate of $26.00');
});

test('the Agents page says how each agent pays', async ({ world, open }) => {
  writeFiles(world.bin, { claude: `#!/bin/sh\necho '2.1.0 { "authMethod": "claude.ai" }'` });
  world.env.ANTHROPIC_API_KEY = 'made-up-stray-key';
  const claude = { engine: 'claude', command: ['claude'] } as const;
  await world.start({
    agents: { junior: claude, senior: { ...claude, model: 'homegrown', env: { ANTHROPIC_API_KEY: 'made-up' } } },
  });
  const page = await open('/agents');
  await see(page.getByRole('article', { name: 'junior' }), 'the Claude subscription');
  await see(page.getByRole('article', { name: 'senior' }), 'ANTHROPIC_API_KEY, billed by the token');
  await see(page, 'ANTHROPIC_API_KEY is withheld');
  await see(page, 'No price is known for senior');
});

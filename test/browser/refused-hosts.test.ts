import { expect } from 'vitest';
import { shouldRun } from '../support/prerequisites.ts';
import { NO_SANDBOX, SANDBOX_WORKS } from '../support/sandbox.ts';
import { fetchingByProxy } from '../support/site.ts';
import { decision, flawsOf, PHONE, see, test } from './dashboard.ts';

const canRun = shouldRun('The page of refused hosts', SANDBOX_WORKS, NO_SANDBOX);

test.runIf(canRun)('a run shows each refused host as text, with the line that allows it', async ({ world, open }) => {
  const allow = [`127.0.0.1:${world.stage.agent('').env.PUPPET_PORT}`];
  await world.start({ network: { allow, presets: [], ignore: [] } });
  const long = `${'a'.repeat(60)}.${'b'.repeat(60)}.test`;
  world.repo.commit({ 'check.sh': fetchingByProxy('packages.test', '/') });
  const run = await world.submit(
    { settings: { verify: ['sh check.sh'] } },
    { implement: (call) => call.sh(fetchingByProxy(long, '/')).then(call.change) },
  );
  await run.reach('verify_error');

  const page = await open(`/runs/${run.id}`, { viewport: PHONE });
  const card = page.getByRole('region', { name: 'Refused hosts' });
  await see(decision(page), 'The allow-list refused');
  await see(card, 'network: { allow: ["packages.test:80"] }');
  await see(card, `${long}:80 for junior`);
  expect(await card.getByRole('link').count()).toBe(0);
  expect(await flawsOf(page)).toEqual([]);
});

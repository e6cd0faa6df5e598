import { expect } from 'vitest';
import { type AgentCall, test } from '../support/index.ts';

test.concurrent("a test counts for the agent's health, and one that passes releases its runs", async ({ world }) => {
  await world.start({ agents: { solo: {} }, tiers: { standard: ['solo'], complex: [] } });
  const testWith = async (review: (call: AgentCall) => unknown) => {
    world.script = { review };
    await world.admin.trpc.agents.test.mutate({ name: 'solo' });
    return (await world.admin.trpc.agents.list.query()).agents[0];
  };
  expect(await testWith((call) => call.exit(3))).toMatchObject({ status: 'ready', cause: 'crashed' });
  expect((await world.cli(['agents'])).stdout).toMatch(/solo.*Test failed/);
  expect(await testWith((call) => call.fail({ class: 'auth' }))).toMatchObject({ status: 'unavailable' });
  expect(await testWith((call) => call.exit(3))).toMatchObject({ status: 'unavailable', cause: 'auth' });
  expect(await testWith((call) => call.fail({ class: 'quota' }))).toMatchObject({ status: 'cooling_down' });

  const run = await world.submit({ settings: { review: { policy: 'off' } } });
  await run.reach('provider_reset');
  expect(await testWith(() => 'ready')).toMatchObject({ status: 'ready', cause: null });
  await run.reach('ready');

  await testWith((call) => call.exit(3));
  await (await world.submit({ settings: { review: { policy: 'off' } } })).reach('ready');
  expect((await world.admin.trpc.agents.list.query()).agents).toMatchObject([{ cause: null }]);
});

test.concurrent('an edit of config.yaml takes effect by itself, and a diagnosis reads it at once', async ({
  world,
}) => {
  await world.start({ dailyUsd: 1 });
  const run = await world.submit({}, { implement: (call) => call.spend({ costUsd: 2 }).then(call.change) });
  await run.reach('daily_budget');
  world.configure({ dailyUsd: 10 });
  await run.reach('ready');

  world.configure({ agents: { newcomer: {} }, tiers: { standard: ['newcomer'], complex: [] } });
  await world.admin.trpc.machine.doctor.query();
  expect((await world.admin.trpc.agents.list.query()).agents).toMatchObject([{ name: 'newcomer' }]);

  world.configure({ concurrency: -1 });
  const { diagnoses } = await world.admin.trpc.machine.doctor.query();
  expect(diagnoses).toContainEqual(expect.objectContaining({ subject: 'settings', status: 'fault' }));
  expect((await world.admin.trpc.agents.list.query()).agents).toMatchObject([{ name: 'newcomer' }]);
});

import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect } from 'vitest';
import { type AgentCall, test, until } from '../support/index.ts';

const settings = { review: { policy: 'diff_only' } } as const;
const paid = (costUsd: number, part: (call: AgentCall) => unknown) => async (call: AgentCall) => {
  await call.spend({ costUsd });
  return part(call);
};
const script = (objections: number) => ({
  implement: paid(1, (call) => call.change()),
  rework: paid(0.5, (call) => call.change()),
  review: paid(0.25, (call) => (call.nth <= objections ? call.objection() : call.approval())),
  adjudicate: paid(2, (call) => call.ruling('rejected')),
});

test('insights count real runs once each, and come out the same when rebuilt from the log', async ({ world }) => {
  await world.start();
  const insights = (repo?: string) => world.admin.trpc.insights.get.query({ repo });
  expect((await world.cli(['insights'])).stdout).toContain('No run of this period');

  const other = world.newRepo();
  const [smooth, escalated, disputed] = await Promise.all([
    world.submit({ settings, repo: other.path }, script(0)),
    world.submit({ settings }, script(2)),
    world.submit({ settings }, script(3)),
  ]);
  await Promise.all([smooth.reach('ready'), escalated.reach('ready')]);
  const { head } = await disputed.reach('review_ceiling');
  expect(await insights()).toMatchObject({ totals: { runs: 3, ready: 2 }, adjudications: [{ overruled: 0 }] });
  await disputed.act('clear', { head, reason: 'It is good enough.' });
  await disputed.reach('ready');

  const all = await insights();
  expect(all).toMatchObject({
    totals: { runs: 3, ready: 3, cost: { usd: 8.75, partial: false } },
    pairings: [
      { writer: 'junior', reviewer: 'senior', runs: 3, firstRoundApprovals: 1, roundsPerRun: 7 / 3, rank: null },
    ],
    rounds: [
      { round: 1, held: 3, passed: 1, findingsRaised: 2, costPerRound: null },
      { round: 2, held: 2, passed: 0, findingsResolved: 2, costPerRound: { usd: 0.75 } },
      { round: 3, held: 2, passed: 1, findingsRaised: 1 },
    ],
    escalations: [{ role: 'rework', runs: 2, passedNext: 1, ready: 2, costPerRun: { usd: 1.75 } }],
    adjudications: [{ outcome: 'rejected', count: 1, overruled: 1 }],
    families: [{ relation: 'cross', reviews: 3, firstRoundApprovals: 1, findings: 2 }],
    retries: [{ category: 'review_changes', count: 4 }],
    hints: [],
  });
  expect(all.spendByRole[0]).toMatchObject({ role: 'implement', calls: 3, cost: { usd: 3 } });
  expect(all.spendByModel.find(({ model }) => model === 'judge')).toMatchObject({ calls: 1, cost: { usd: 2 } });
  expect(all.totals.operatorWaitMs).toBeGreaterThan(0);
  expect(all.waits).toContainEqual({ cause: 'review_ceiling', count: 1, ms: all.totals.operatorWaitMs });

  expect((await world.cli(['insights'])).stdout).toMatch(/junior → senior +– +3 +\$2\.92 +1 of 3 +2\.3 +3 of 3/);
  const { stdout } = await world.cli(['insights', '--repo', '.', '--json'], { cwd: other.path });
  expect(JSON.parse(stdout)).toMatchObject({ repo: other.path, totals: { runs: 1, cost: { usd: 1.25 } } });
  for (const query of ['days=0', 'until=2027-02-30', 'until=0000-01-01', 'weeks=2'])
    expect((await world.admin.rest('GET', `/insights?${query}`)).status, query).toBe(400);

  await world.cli(['shutdown']);
  await world.server.ended();
  const database = new Sqlite(join(world.home, 'countersign.db'));
  database.exec("UPDATE view_versions SET version = 0; UPDATE daily_tallies SET sheet = '{}'");
  database.close();
  await world.server.start();
  await until('the recount', async () => (await insights()).uncounted === 0);
  expect(await insights()).toEqual(all);
});

test('a wait for a quota is counted, and an unknown cost is not taken for none', async ({ world }) => {
  await world.start({ agents: { solo: {} }, tiers: { standard: ['solo'], complex: [] } });
  const resetAt = () => new Date(Date.now() + 3_600_000).toISOString();
  const run = await world.submit(
    { settings: { review: { policy: 'diff_only', independence: 'none' } } },
    { implement: (call) => (call.nth === 1 ? call.fail({ class: 'quota', resetAt: resetAt() }) : call.change()) },
  );
  await run.reach('provider_reset');
  await world.admin.trpc.agents.reset.mutate({ name: 'solo' });
  await run.reach('ready');
  const { totals, families } = await world.admin.trpc.insights.get.query({});
  expect(totals.quotaWaitMs).toBeGreaterThan(0);
  expect(totals.costPerReadyRun).toMatchObject({ usd: null, partial: true });
  expect(families).toMatchObject([{ relation: 'same', reviews: 1 }]);
});

test('a run belongs to its first writer, also if it was escalated or never reviewed', async ({ world }) => {
  await world.start();
  const checked = { settings: { ...settings, verify: ['test -f mended'] } };
  const [escalated, failing] = await Promise.all([
    world.submit(checked, { fix: (call) => (call.agent === 'senior' ? call.write('mended', 'yes') : call.change()) }),
    world.submit(checked),
  ]);
  await Promise.all([escalated.reach('ready'), failing.reach('needs_operator')]);
  const { pairings } = await world.admin.trpc.insights.get.query({});
  expect(pairings).toMatchObject([
    { writer: 'junior', reviewer: expect.any(String), runs: 1, ready: 1 },
    { writer: 'junior', reviewer: null, runs: 1, ready: 0, rank: null },
  ]);
  expect((await world.cli(['insights'])).stdout).toMatch(/junior → not reviewed +– +1 +– +– +– +0 of 1/);
});

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Budget } from '@countersign/shared';
import { describe, expect } from 'vitest';
import { type AgentCall, fields, latch, never, type Script, sharedWorld, test, until } from '../support/index.ts';

const world = sharedWorld({
  agents: { junior: {}, senior: { price: { input: 2, output: 10 } } },
  tiers: { standard: ['junior'], complex: ['senior'] },
  heartbeat: '1s',
});

const submit = (budget: Partial<Budget>, script: Script = {}) =>
  world.submit({ settings: { budget, review: { policy: 'diff_only' } } }, script);

async function spendTurns(call: AgentCall, turns: number, usage = {}) {
  for (let turn = 0; turn < turns; turn++) await call.spend(usage);
}

describe.concurrent('the ledger', () => {
  test("prices tokens by the agent's price, and says when a total is partial", async () => {
    const usage = { inputTokens: 1_000_000, outputTokens: 100_000 };
    const run = await submit(
      {},
      {
        implement: (call) => call.spend().then(call.change),
        review: (call) => call.spend(usage).then(() => call.approval()),
      },
    );
    const { steps, usage: total } = await run.reach('ready');
    expect(steps).toMatchObject([{ costUsd: null }, { costUsd: 3 }]);
    expect(total).toMatchObject({ usd: 3, partial: true, savedUsd: null, turns: 2, calls: 2 });
  });

  test('shows what was saved against a baseline model', async () => {
    const implement = (call: AgentCall) => call.spend({ inputTokens: 100_000, costUsd: 0.01 }).then(call.change);
    const run = await world.submit(
      { settings: { baselineModel: 'claude-opus-4-1', review: { policy: 'off' } } },
      { implement },
    );
    expect((await run.reach('ready')).usage.savedUsd).toBeCloseTo(1.49, 1);
  });

  test("a heartbeat carries a live step's figures, and the transcript its words", async () => {
    const run = await submit(
      {},
      {
        implement: async (call) => {
          await call.emit({ type: 'tool', name: 'edit', summary: 'totals.ts' });
          await call.spend({ costUsd: 0.2, contextTokens: 50, contextWindow: 200 });
          return never();
        },
      },
    );
    const listener = await world.admin.listen({ runId: run.id });
    const beat = await until('a heartbeat', () =>
      listener.events.find((event) => event.type === 'heartbeat' && event.turns === 1),
    );
    expect(beat).toMatchObject({ stage: 'implement', agent: 'junior', toolCalls: 1, contextPercent: 25, costUsd: 0.2 });
    await run.act('stop');
    const { steps, usage } = await run.reach('stopped');
    const { entries } = await world.admin.trpc.runs.transcript.query({ id: run.id, step: steps[0].id });
    expect(entries).toContainEqual(
      expect.objectContaining({ kind: 'tool', text: expect.stringContaining('totals.ts') }),
    );
    expect(usage.usd).toBe(0.2);
  });
});

describe.concurrent('a limit', () => {
  test('of tokens ends the live step, is named, and is not reset by stop and resume', async () => {
    const implement = (call: AgentCall) => (call.nth === 1 ? spendTurns(call, 2).then(never) : call.change());
    const run = await submit({ tokens: 200 }, { implement });
    expect(await run.reach('budget')).toMatchObject({
      budgetHit: 'tokens',
      detail: expect.stringMatching(/token/i),
      steps: [{ exit: 'budget' }],
    });
    await run.act('stop');
    await run.reach('stopped');
    await run.act('resume');
    await run.reach('budget');
    expect(run.calls()).toHaveLength(1);
    await run.act('extend', { tokens: 1000 });
    expect((await run.reach('ready')).budget.tokens).toBe(1200);
  });

  test('of money counts the whole run, and never lets a cut-off reviewer approve', async () => {
    const run = await submit(
      { usd: 1 },
      {
        implement: (call) => call.spend({ costUsd: 0.6 }).then(call.change),
        review: (call) =>
          call
            .print(JSON.stringify(call.approval()))
            .then(() => call.spend({ costUsd: 0.6 }))
            .then(never),
      },
    );
    expect(await run.reach('budget')).toMatchObject({ budgetHit: 'usd', reviews: [], usage: { usd: 1.2 } });
  });

  test('of money counts the live calls of a panel together', async ({ world }) => {
    await world.start({ tiers: { standard: ['junior'], complex: ['senior', 'judge'] } });
    const review = (call: AgentCall) => call.spend({ costUsd: 0.6 }).then(never);
    const run = await world.submit({ settings: { budget: { usd: 1 }, review: { quorum: 2 } } }, { review });
    expect(fields((await run.reach('budget')).steps, 'exit')).toEqual(['completed', 'budget', 'budget']);
  });

  test('of calls lets no new one start, and only that limit releases the run', async () => {
    const run = await submit({ calls: 1 });
    expect((await run.reach('budget')).budgetHit).toBe('calls');
    await run.act('extend', { usd: 5 });
    await run.reach('budget');
    expect(run.calls('review')).toEqual([]);
    await run.act('extend', { calls: 1 });
    await run.reach('ready');
  });

  test.for([
    ['turnsPerCall', { turnsPerCall: 2 }],
    ['usdPerCall', { usdPerCall: 0.25 }],
  ] as const)('%s lets a writer that makes progress go on afresh, twice at most', async ([key, budget]) => {
    const implement = async (call: AgentCall) => {
      await call.emit({ type: 'conversation', id: 'long' });
      await call.change();
      return spendTurns(call, 3, { costUsd: 0.1 }).then(never);
    };
    const run = await submit(budget, { implement });
    const held = await run.reach('budget');
    expect([held.budgetHit, ...fields(run.calls(), 'resume')]).toEqual([key, 'undefined', 'undefined', 'undefined']);
    expect(world.repo.changed('main', held.branch)).toHaveLength(3);
  });

  test('of turns asks at once about a writer that made none', async () => {
    const run = await submit({ turnsPerCall: 2 }, { implement: (call) => spendTurns(call, 3).then(never) });
    await run.reach('budget');
    expect(run.calls()).toHaveLength(1);
  });

  test("of one call's time ends a live reviewer, and asks until it is extended", async () => {
    const run = await submit({}, { review: (call) => (call.nth === 1 ? never() : call.approval()) });
    await run.call('review');
    await run.act('reconfigure', { settings: { budget: { timePerCall: '1s' } } });
    expect(await run.reach('budget')).toMatchObject({ budgetHit: 'timePerCall', needs: { timePerCall: 1000 } });
    expect((await run.act('extend', { timePerCall: '1m' })).budget.timePerCall).toBe('1m1s');
    await run.reach('ready');
  });

  test('of time brings a wrap-up, then ends the step, and time with the operator does not count', async () => {
    const run = await submit({ time: '1h' }, { implement: () => 'Nothing to do.' });
    const { workingMs } = await run.reach('no_change');

    let wasTold = false;
    const implement = async (call: AgentCall) => {
      wasTold = await until('the wrap-up', () => existsSync(join(call.cwd, '.countersign/wrap-up')));
      return never();
    };
    const slow = await submit({ time: '6s' }, { implement });
    expect([(await slow.reach('budget')).budgetHit, wasTold]).toEqual(['time', true]);
    expect(await run.get()).toMatchObject({ workingMs, workingSince: null });
  });

  test('of money can be raised while the step runs', async () => {
    const raised = latch();
    const implement = (call: AgentCall) => raised.opened.then(() => call.spend({ costUsd: 1.5 })).then(call.change);
    const run = await submit({ usd: 1 }, { implement });
    await run.call('implement');
    await run.act('extend', { usd: 9 });
    raised.open();
    expect(fields((await run.reach('ready')).steps, 'exit')).toEqual(['completed', 'completed']);
  });
});

describe.concurrent('a model with no known price', () => {
  // $1 at the cautious price. The zero is what a CLI reports for a model that it does not know.
  const TURN = { inputTokens: 50_000, outputTokens: 10_000, costUsd: 0 };
  const ESTIMATE = /an estimate of \$\d+\.\d\d for tokens with no known price.*Set .*price in config\.yaml/;

  test.for(['usd', 'usdPerCall'] as const)('is stopped in mid-call by %s, and goes on once extended', async (key) => {
    const implement = (call: AgentCall) => (call.nth === 1 ? spendTurns(call, 2, TURN).then(never) : call.change());
    const run = await submit({ [key]: 2 }, { implement });
    const held = await run.reach('budget');
    expect(held).toMatchObject({ budgetHit: key, usage: { usd: null, partial: true, assumedUsd: 2 } });
    expect(held.steps).toMatchObject([{ costUsd: null, failure: { message: expect.stringMatching(ESTIMATE) } }]);
    expect(held.detail).toMatch(ESTIMATE);
    expect(held.detail).toContain('agents.junior.price');
    await run.act('extend', { [key]: 5 });
    await run.reach('ready');
  });

  test('counts with known costs towards the share past which no rework starts', async () => {
    const implement = (call: AgentCall) => call.spend(TURN).then(call.change);
    const review = (call: AgentCall) => call.spend({ costUsd: 0.7 }).then(() => call.objection());
    const held = await (await submit({ usd: 2 }, { implement, review })).reach('budget');
    expect(held.usage).toMatchObject({ usd: 0.7, assumedUsd: 1 });
    expect(held.detail).toMatch(/counts as having used \$1\.70 of the \$2\.00.*no rework/);
  });

  test('counts towards dailyUsd, also after a restart', async ({ world }) => {
    await world.start({ dailyUsd: 1 });
    const first = await world.submit({}, { implement: (call) => call.spend(TURN).then(call.change) });
    expect((await first.reach('daily_budget')).detail).toMatch(ESTIMATE);
    await world.server.restart();
    expect((await (await world.submit()).reach('daily_budget')).steps).toEqual([]);
    expect(await world.admin.trpc.machine.overview.query()).toMatchObject({ spentTodayUsd: 0, assumedTodayUsd: 1 });
  });
});

test.concurrent('past dailyUsd no run starts a call until the next day, also after a restart', async ({ world }) => {
  await world.start({ dailyUsd: 1 });
  const first = await world.submit({}, { implement: (call) => call.spend({ costUsd: 1.25 }).then(call.change) });
  const { resumeAt, steps } = await first.reach('daily_budget');
  expect(fields(steps, 'role', 'exit')).toEqual(['implement completed']);
  expect(Date.parse(resumeAt ?? '') - Date.now()).toBeLessThanOrEqual(25 * 3_600_000);
  await world.server.restart();
  const second = await world.submit();
  await second.reach('daily_budget');
  expect(second.calls()).toEqual([]);
  expect((await world.cli(['extend', second.id, '--usd', '5'])).stdout).toContain('does not raise the daily budget');
  expect(await world.admin.trpc.machine.overview.query()).toMatchObject({
    spentTodayUsd: 1.25,
    dailyUsd: 1,
    working: 0,
  });
});

import { countedUsdOf } from '@countersign/shared';
import { expect, test } from 'vitest';
import { TestCall } from '../testing/calls.ts';
import { loadPriceTable } from './price-table.ts';

// Listed at $3 and $15 for a million tokens, and $0.30 from the cache; Opus 4.1 at five times that.
const SONNET = 'claude-sonnet-4-5';
const TURN = { type: 'usage', inputTokens: 100_000, outputTokens: 10_000 };
const price = { input: 1, output: 2 };

async function charged(agent, turns, baselineModel = null) {
  const host = await TestCall.start('command', { agent, work: { baselineModel } });
  const { costUsd, costEstimated, savedUsd } = host
    .prints(...turns.map((turn) => ({ ...TURN, ...turn })))
    .call.telemetry();
  return [costUsd, costEstimated, savedUsd];
}

test.each([
  ["the CLI's own figure comes first", { model: SONNET, price }, [{ costUsd: 0.1 }, { costUsd: 0.2 }], 0.3, false],
  ["then the agent's price", { model: SONNET, price }, [{}], 0.12, false],
  ['then the table, as an estimate', { model: SONNET }, [{}], 0.45, true],
  ['the table knows the cache', { model: SONNET }, [{ cachedTokens: 100_000 }], 0.18, true],
  ["a subscription's zero is estimated", { model: SONNET }, [{ costUsd: 0 }], 0.45, true],
  ['a zero for an unlisted model is no price', {}, [{ costUsd: 0 }], null, false],
  ['nor is a zero for no tokens', {}, [{ costUsd: 0, inputTokens: 0, outputTokens: 0 }, {}], null, false],
  ['a free model is free', { model: SONNET, price: { input: 0, output: 0 } }, [{}], 0, false],
  ['an unlisted model has no cost', { model: 'homegrown' }, [{}], null, false],
  ['nor has an agent that reports nothing', { price }, [], null, false],
  ['a sum with a part missing is an estimate', {}, [{ costUsd: 0.5 }, {}], 0.5, true],
])('%s', async (_, agent, turns, usd, estimated) => {
  expect(await charged(agent, turns)).toEqual([usd, estimated, null]);
});

test.each([
  ['tokens with no price at the cautious one', {}, [{}], 1.5],
  ['cached ones at a tenth', {}, [{ cachedTokens: 100_000 }], 0.6],
  ['the known cost, and the rest at the cautious price', {}, [{ costUsd: 0.5 }, {}, { costUsd: 0 }], 3.5],
  ['nothing for a model that is priced at zero', { price: { input: 0, output: 0 } }, [{}], 0],
])('limits count %s', async (_, agent, turns, usd) => {
  const host = await TestCall.start('command', { agent });
  expect(countedUsdOf(host.prints(...turns.map((turn) => ({ ...TURN, ...turn }))).call.telemetry())).toBe(usd);
});

test('the saving is the same tokens at the baseline, less the cost', async () => {
  expect(await charged({ model: SONNET }, [{}], 'claude-opus-4-1')).toEqual([0.45, true, 1.8]);
  expect(await charged({}, [{ costUsd: 1 }], SONNET)).toEqual([1, false, -0.55]);
  expect(await charged({}, [{}], SONNET)).toEqual([null, false, null]);
  expect(await charged({}, [{ costUsd: 1 }], 'homegrown')).toEqual([1, false, null]);
});

test("the table reads the CLIs' ways of naming a model", async () => {
  const table = await loadPriceTable();
  const cost = (model) => table.cost(model, { input: 1000, cacheRead: 0, cacheWrite: 0, output: 0 }, 1);
  for (const name of [
    `anthropic/${SONNET}`,
    `${SONNET}[1m]`,
    `mine/${SONNET}:high`,
    `us.anthropic.${SONNET}-20250929-v1:0`,
  ])
    expect(cost(name), name).toBeCloseTo(0.003);
  expect(cost('opus')).toBeGreaterThan(cost('haiku'));
  expect(cost('claude-sonnet-99')).toBe(cost('sonnet'));
  expect(cost('gpt-9.9-astra')).toBeGreaterThan(0);
});

test('many short requests are not priced as one long one', async () => {
  const table = await loadPriceTable();
  const tokens = { input: 1_000_000, cacheRead: 0, cacheWrite: 0, output: 0 };
  expect([table.cost('gemini-2.5-pro', tokens, 10), table.cost('gemini-2.5-pro', tokens, 1)]).toEqual([1.25, 2.5]);
});

import { expect, test } from 'vitest';
import { type CallOptions, TestCall } from '../testing/calls.ts';

const INITIALIZED = { result: { protocolVersion: 1 } };
const session = (more = {}) => ({ result: { sessionId: 's', ...more } });
const option = (id, category, currentValue) => ({ id, category, currentValue });
const ENDED = { result: { stopReason: 'end_turn' } };

/** Answers each request in turn, for a program of which nothing is known. */
async function answered(responses: object[], { agent, ...options }: CallOptions = {}) {
  const host = await TestCall.start('acp', { ...options, agent: { command: ['other'], ...agent } });
  for (const [id, response] of responses.entries())
    await host.prints({ jsonrpc: '2.0', id, ...response }).call.caughtUp();
  return { host, outcome: host.exits(), telemetry: host.call.telemetry() };
}

test.each([
  [{ code: -32000, message: 'Please sign up first' }, 'auth'],
  [{ code: -32000, message: 'Weekly limit reached' }, 'quota'],
  [{ code: -32603, message: 'Internal error', data: { details: 'Credit balance is too low' } }, 'billing'],
  [{ code: 429, message: 'Not now' }, 'transient'],
  [{ code: -32603, message: 'Internal error: x is undefined' }, 'crashed'],
  ['no error object', 'crashed'],
])('%j is classed as %s', async (error, exit) => {
  expect((await answered([INITIALIZED, session(), { error }])).outcome.exit).toBe(exit);
});

test.each([
  ['max_tokens', 'context_overflow'],
  ['refusal', 'crashed'],
  ['cancelled', 'crashed'],
])('a turn that ends with %s is no answer', async (stopReason, exit) => {
  expect((await answered([INITIALIZED, session(), { result: { stopReason } }])).outcome.exit).toBe(exit);
});

test('an agent of another version of the protocol is sent no brief, and so costs nothing', async () => {
  const { host, outcome, telemetry } = await answered([{ result: { protocolVersion: 2 } }]);
  expect([outcome.message, host.sent.length, telemetry.costUsd]).toEqual([expect.stringContaining('is 2'), 1, 0]);
});

test("the effort is chosen among the chosen model's levels", async () => {
  const before = session({ configOptions: [option('llm', 'model', 'small')] });
  const after = { result: { configOptions: [option('think', 'thought_level', 'low')] } };
  const agent = { model: 'large', effort: 'high' };
  const { host } = await answered([INITIALIZED, before, after, { result: {} }, ENDED], { agent });
  expect(host.sent.slice(2, 4).map(({ params }) => params)).toEqual([
    { sessionId: 's', configId: 'llm', value: 'large' },
    { sessionId: 's', configId: 'think', value: 'high' },
  ]);
});

test('a model or an effort that cannot be chosen is told of', async () => {
  const { host, outcome } = await answered([INITIALIZED, session(), ENDED], { agent: { model: 'm', effort: 'high' } });
  expect([outcome.exit, ...host.transcript]).toEqual([
    'completed',
    expect.stringContaining('no choice of model'),
    expect.stringContaining('"high" is not used'),
  ]);
});

test('a brief is never taken for a command', async () => {
  const { host } = await answered([INITIALIZED, session(), ENDED], { work: { brief: ' /init' } });
  expect(host.sent[2].params).toMatchObject({ prompt: [{ text: 'Message:\n /init' }] });
});

test.each([
  { totalTokens: 1100, inputTokens: 1000, cachedReadTokens: 400, outputTokens: 100, thoughtTokens: 30 },
  { totalTokens: 1100, inputTokens: 600, cachedReadTokens: 400, outputTokens: 70, thoughtTokens: 30 },
])('tokens are counted once and priced, whatever their fields include', async (usage) => {
  const agent = { price: { input: 1, output: 10 } };
  const { telemetry } = await answered([INITIALIZED, session(), { result: { ...ENDED.result, usage } }], { agent });
  expect(telemetry).toMatchObject({ inputTokens: 1000, cachedTokens: 400, outputTokens: 100, costUsd: 0.002 });
});

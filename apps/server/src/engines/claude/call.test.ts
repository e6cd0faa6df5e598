import { expect, test } from 'vitest';
import { z } from 'zod';
import { reviewing } from '../../core/duties/reviewing.ts';
import { TestCall } from '../testing/calls.ts';
import { play, playToEnd, recording } from '../testing/recordings.ts';
import { AS_REVIEWER } from '../testing/work.ts';

const echo = { type: 'user', isReplay: true };
const result = (more) => ({ type: 'result', subtype: 'success', is_error: false, ...more });
const assistant = (id, content, more = {}) => ({
  type: 'assistant',
  message: { id, model: 'claude-sonnet-4-5', content: [content], usage: { input_tokens: 1000, output_tokens: 1 } },
  ...more,
});
const sums = (inputTokens, costUSD) => ({ modelUsage: { 'claude-sonnet-4-5': { inputTokens, costUSD } } });

test('usage, an estimate and the context are known before the result', async () => {
  const host = await TestCall.start('claude');
  await play(
    host,
    recording('claude', 'success').filter(({ out }) => out?.type !== 'result'),
  );
  expect(host.call.telemetry()).toMatchObject({
    turns: 3,
    inputTokens: 6600,
    outputTokens: 120,
    costEstimated: true,
    contextPercent: 0.3,
  });
});

test('a release that states no increment is charged the difference of its sums', async () => {
  const charged = async (modelUsage) => {
    const host = await TestCall.start('claude', { work: { resume: { id: 'c', totals: { input: 5000, usd: 0.5 } } } });
    const { inputTokens, costUsd } = host
      .prints(assistant('m1', { type: 'text', text: 'Hi' }), result(modelUsage))
      .call.telemetry();
    return [inputTokens, costUsd];
  };
  expect(await charged(sums(6000, 0.6))).toEqual([1000, 0.1]);
  expect(await charged(sums(1000, 0.1))).toEqual([1000, 0.1]);
});

test('a message that misses the turn is waited for', async () => {
  const host = await TestCall.start('claude');
  expect(host.prints(echo).call.send('Also add a test.')).toBe(true);
  expect(host.prints(result({ result: 'First.' })).settlement).toBeNull();
  expect(host.prints(echo, result({ result: 'Second.' })).settlement).toBe('soon');
  expect(host.exits().answer).toBe('Second.');
});

test('a call that dies in that further turn has not completed', async () => {
  const host = await TestCall.start('claude');
  host.prints(echo).call.send('Also add a test.');
  expect(host.prints(result({ result: 'First.' }), echo).exits(null).exit).toBe('crashed');
});

test("a subagent's words are not the answer, and its context is not the conversation's", async () => {
  const host = await TestCall.start('claude');
  host.prints(assistant('m1', { type: 'text', text: 'Found it.' }, { parent_tool_use_id: 'task' }));
  expect(host.call.telemetry()).toMatchObject({ inputTokens: 1000, contextPercent: null });
  expect(host.exits(null).answer).toBe('');
});

test('an answer that never fits the schema is handed on as it was last given', async () => {
  const host = await TestCall.start('claude');
  host.prints(assistant('m1', { type: 'tool_use', name: 'StructuredOutput', input: { verdict: 'maybe' } }));
  host.prints(result({ subtype: 'error_max_structured_output_retries', is_error: true }));
  expect(host.exits(1)).toMatchObject({ exit: 'completed', answer: '{"verdict":"maybe"}' });
});

test('a warning about limits is no failure, and does not turn a later one into a quota', async () => {
  const warning = {
    out: {
      type: 'rate_limit_event',
      rate_limit_info: { status: 'allowed_warning', overageStatus: 'rejected', resetsAt: 4e9 },
    },
  };
  const exitOf = async (name) =>
    (await playToEnd(await TestCall.start('claude'), [warning, ...recording('claude', name)])).exit;
  expect([await exitOf('success'), await exitOf('rate-limit')]).toEqual(['completed', 'transient']);
});

test("one model's weekly limit spares the rest of the account", async () => {
  const limit = { type: 'rate_limit_event', rate_limit_info: { status: 'rejected', rateLimitType: 'seven_day_opus' } };
  const host = (await TestCall.start('claude')).prints(
    limit,
    result({ is_error: true, api_error_status: 429, result: 'No.' }),
  );
  expect(host.exits(1)).toMatchObject({ exit: 'quota', modelOnly: true });
});

test('a rejection that the CLI sent back stays in the answer', async () => {
  const [rejection, approval] = [{ verdict: 'changes_required', findings: 'Wrong' }, { verdict: 'approve' }];
  const tries = (input) => assistant('m1', { type: 'tool_use', name: 'StructuredOutput', input });
  const answer = async (...lines) =>
    (await TestCall.start('claude', { work: AS_REVIEWER })).prints(echo, ...lines).exits().answer;
  const both = `${JSON.stringify(rejection)}\n${JSON.stringify(approval)}`;
  expect(await answer(tries(rejection), tries(approval), result({ structured_output: approval }))).toBe(both);
  expect(await answer(tries(rejection), result({ result: JSON.stringify(approval) }))).toBe(both);
  expect(await answer(tries(approval), result({ structured_output: approval }))).toBe(JSON.stringify(approval));
});

test('only the verdict is required of a reviewer', async () => {
  const { call } = await TestCall.start('claude', {
    work: { ...AS_REVIEWER, answerSchema: z.toJSONSchema(reviewing.answerSchema) },
  });
  const schema = call.launch.args[call.launch.args.indexOf('--json-schema') + 1];
  expect(schema.match(/"(required|additionalProperties)":[^}]*/g)).toEqual(['"required":["verdict"]']);
  expect(JSON.parse(schema).properties).toHaveProperty('findings.items.properties.severity');
});

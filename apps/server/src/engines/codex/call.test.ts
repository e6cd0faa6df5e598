import { expect, test } from 'vitest';
import { TestCall } from '../testing/calls.ts';

const thread = { id: 'thread/start', result: { thread: { id: 'main' }, model: 'gpt-5.5' } };
const turnStarted = { method: 'turn/started', params: { threadId: 'main', turn: { id: 'turn' } } };
const retry = (codexErrorInfo) => ({
  method: 'error',
  params: { threadId: 'main', willRetry: true, error: { message: 'Reconnecting... 1/5', codexErrorInfo } },
});
const usage = (threadId, total, last) => ({
  method: 'thread/tokenUsage/updated',
  params: {
    threadId,
    turnId: 'turn',
    tokenUsage: { total: { inputTokens: total }, last: { inputTokens: last }, modelContextWindow: 1000 },
  },
});
const working = async () => (await TestCall.start('codex')).prints(thread, turnStarted);

test('a message sent before the turn begins is steered in once it has', async () => {
  const host = await TestCall.start('codex');
  expect(host.call.send('Use tabs.')).toBe(true);
  expect(host.prints(thread, turnStarted).sent.at(-1)).toMatchObject({
    method: 'turn/steer',
    params: { expectedTurnId: 'turn', input: [{ text: 'Use tabs.' }] },
  });
});

test.for([
  [{ result: { data: [{ skills: [{ name: 'deploy' }] }] } }, ['$HOME $', 'deploy [@', 'a](plugin://a)']],
  [{ error: { message: 'Unknown method.' } }, ['$', 'HOME $', 'deploy [@', 'a](plugin://a)']],
] as const)('a brief is cut inside what would attach a skill: %j', async ([skills, parts]) => {
  const host = await TestCall.start('codex', { work: { brief: parts.join('') } });
  expect(host.prints(thread, { id: 'skills/list', ...skills }).sent.at(-1)).toMatchObject({
    method: 'turn/start',
    params: { input: parts.map((text) => ({ text })) },
  });
});

test('a steer that is refused is told apart from one that is taken, and fails nothing', async () => {
  const host = await working();
  for (const message of ['Taken.', 'Refused.', 'Never answered.']) host.call.send(message);
  host.prints(
    { id: 'turn/steer', result: { turnId: 'turn' } },
    { id: 'turn/steer', error: { message: 'no active turn' } },
  );
  expect([host.transcript, host.settlement, host.refusedMessages]).toEqual([
    ['notice: Codex did not take the message: no active turn'],
    null,
    ['Refused.'],
  ]);
  expect(host.exits(null).unreadMessages).toEqual(['Never answered.']);
  expect(host.call.telemetry().unreported).toBe(true);
});

test('a question from Codex is answered, so that the turn goes on', async () => {
  const host = (await working()).prints({ id: 7, method: 'item/tool/requestUserInput', params: {} });
  expect(host.sent.at(-1)).toMatchObject({ id: 7, error: { code: -32_601 } });
});

test('a repeated figure is no turn, and a subagent is paid for without ending the call', async () => {
  const host = (await working()).prints(usage('main', 100, 100), usage('main', 100, 100), usage('helper', 900, 800));
  host.prints({ method: 'turn/completed', params: { threadId: 'helper', turn: { status: 'completed' } } });
  expect(host.call.telemetry()).toMatchObject({ turns: 2, inputTokens: 900, contextPercent: 10 });
  expect(host.settlement).toBeNull();
});

test('retries are counted afresh after each answer', async () => {
  const host = (await working()).prints(
    retry('internalServerError'),
    usage('main', 100, 100),
    retry('internalServerError'),
  );
  expect(host.settlement).toBeNull();
  expect(host.prints(retry('internalServerError')).sent.at(-1).method).toBe('turn/interrupt');
  expect(host.exits().exit).toBe('transient');
});

test('lost connections get enough tries for Codex to fall back from websockets, and no more', async () => {
  const lost = retry({ responseStreamDisconnected: { httpStatusCode: null } });
  const host = (await working()).prints(...Array(6).fill(lost));
  expect(host.settlement).toBeNull();
  expect(host.prints(lost).exits().exit).toBe('transient');
});

test("a user's choice to run without Codex's sandbox holds for writers, and never for readers", async () => {
  const policy = async (work) => {
    const host = await TestCall.start('codex', { work });
    host.prints({ id: 'config/read', result: { config: { sandbox_mode: 'danger-full-access' } } }, thread);
    return host.sent.at(-1).params.sandboxPolicy.type;
  };
  expect([await policy({}), await policy({ commit: null })]).toEqual(['dangerFullAccess', 'readOnly']);
});

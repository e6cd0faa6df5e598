import { expect, test } from 'vitest';
import { TestCall } from '../testing/calls.ts';

const state = (id, data = {}) => ({ type: 'response', id, success: true, data: { sessionId: 'c1', ...data } });
const reply = (more) => ({ type: 'message_end', message: { role: 'assistant', usage: { input: 0 }, ...more } });
const says = (text) =>
  reply({ content: [{ type: 'text', text }], model: 'homegrown', usage: { input: 10, cost: { total: 0 } } });
const agentEnd = { type: 'agent_end' };
const working = async () => (await TestCall.start('pi')).prints(state('opening'));

test('a failure that its one retry gets past is no failure', async () => {
  const host = (await working()).prints(reply({ stopReason: 'error', errorMessage: '529 Overloaded' }), agentEnd);
  host.prints({ type: 'auto_retry_start', attempt: 1, errorMessage: '529 Overloaded' }, state('closing'));
  expect(host.settlement).toBeNull();
  host.prints({ type: 'agent_start' }, says('Done.'), agentEnd, state('closing'));
  expect(host.exits()).toMatchObject({ exit: 'completed', answer: 'Done.' });
  expect(host.call.telemetry().turns).toBe(1);
});

test('a message that is still queued at the end gets another turn', async () => {
  const host = (await working()).prints(says('First.'), agentEnd, state('closing', { pendingMessageCount: 1 }));
  expect([host.sent.at(-1).type, host.settlement]).toEqual(['prompt', null]);
});

test('the zero that pi gives for a model it has no price for is an unknown cost', async () => {
  const host = (await working()).prints(says('Done.'), agentEnd, state('closing'));
  expect(host.call.telemetry()).toMatchObject({ model: 'homegrown', inputTokens: 10, costUsd: null });
});

test('a brief that pi refuses ends the call', async () => {
  const host = (await working()).prints({
    type: 'response',
    id: 'brief',
    success: false,
    error: 'No API key found for anthropic.',
  });
  expect([host.settlement, host.exits().exit]).toEqual(['soon', 'auth']);
});

test("an extension's dialog is dismissed, as nobody is there to answer", async () => {
  const host = (await working()).prints({ type: 'extension_ui_request', id: 'q', method: 'confirm' });
  expect(host.sent.at(-1)).toEqual({ type: 'extension_ui_response', id: 'q', cancelled: true });
});

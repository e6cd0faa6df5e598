// A scripted agent for the Agent Client Protocol, written on the bare wire so that it can break the rules. Its argument
// is a script as JSON: `responses` by method, and the `turn` that answers a prompt.
import { writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const { responses = {}, turn = [] } = JSON.parse(process.argv[2]);
const sessionId = 'session-1';
const usual = {
  initialize: { result: { protocolVersion: 1 } },
  'session/new': { result: { sessionId } },
};
const waiting = new Map();

const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const update = (fields) => send({ method: 'session/update', params: { sessionId, update: fields } });
const say = (text) => update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
const next = (key) => new Promise((resolve) => waiting.set(key, resolve));

/** Asks to use a tool of this kind, and gives the option that was chosen. */
async function ask(kind) {
  const options = ['allow_always', 'reject_always', 'allow_once', 'reject_once'];
  const params = {
    sessionId,
    toolCall: { toolCallId: kind, kind, title: `Use ${kind}` },
    options: options.map((name) => ({ optionId: name, name, kind: name })),
  };
  send({ id: kind, method: 'session/request_permission', params });
  return (await next(kind)).result.outcome.optionId;
}

const STEPS = {
  say,
  update,
  print: console.log,
  write: (name) => writeFileSync(name, 'written\n'),
  exit: process.exit,
  waitFor: next,
  ask: async (kinds) => say((await Promise.all(kinds.map(ask))).join(' ')),
};

async function play(steps) {
  for (const step of steps) for (const [name, value] of Object.entries(step)) await STEPS[name](value);
}

createInterface(process.stdin).on('line', async (line) => {
  const message = JSON.parse(line);
  const { id, method } = message;
  waiting.get(method ?? id)?.(message);
  if (id === undefined || method === undefined) return;
  const isPrompt = method === 'session/prompt';
  const fallback = isPrompt ? { result: { stopReason: 'end_turn' } } : { error: { code: -32601, message: 'No.' } };
  const { before = isPrompt ? turn : [], ...response } = responses[method] ?? usual[method] ?? fallback;
  await play(before);
  send({ id, ...response });
});

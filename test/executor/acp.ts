import { fileURLToPath } from 'node:url';
import type { AgentWork } from '../../apps/server/src/core/model/jobs.ts';
import type { RigTest } from './rig.ts';

const AGENT = fileURLToPath(new URL('acp-agent.js', import.meta.url));

/** The same work, for an agent that plays this script. */
function overAcp(work: AgentWork, script: object, settings = {}): AgentWork {
  const command = [process.execPath, AGENT, JSON.stringify(script)];
  return { ...work, agent: { ...work.agent, engine: 'acp', command, ...settings } };
}

const costs = (amount: number) => ({
  update: { sessionUpdate: 'usage_update', used: 100, size: 1000, cost: { amount, currency: 'USD' } },
});
const EDITS = {
  update: { sessionUpdate: 'tool_call', toolCallId: '1', title: 'Edit', kind: 'edit', locations: [{ path: 'a' }] },
  write: 'a',
};

export function acp(test: RigTest) {
  test('garbage on the wire is passed over, and what is not reported stays unknown', async ({ rig, expect }) => {
    const run = await rig.prepared();
    const garbage = [
      'Starting up…',
      '{"jsonrpc":"2.0","method":',
      '[1,2]',
      '{"jsonrpc":"2.0","id":99,"result":{}}',
      '{"jsonrpc":"2.0","id":"x","method":"fs/write_text_file","params":{"path":"/a","content":""}}',
      '{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"session-1","update":7}}',
    ].map((print) => ({ print }));
    const turn = [{ say: 'Editing.' }, EDITS, { say: 'Do' }, ...garbage, { say: 'ne.' }];
    const step = await run.start(overAcp(run.writer(''), { turn }));
    expect(await step.result()).toMatchObject({
      exit: 'completed',
      answer: 'Done.',
      conversation: null,
      telemetry: { costUsd: null, contextPercent: null, filesWritten: 1 },
    });
    expect([step.texts.slice(0, 2), run.changed]).toEqual([['Editing.', 'Edit a'], ['a']]);
  });

  test('a crash in the middle of a turn loses neither work, words nor cost', async ({ rig, expect }) => {
    const run = await rig.prepared();
    const turn = [EDITS, costs(0.25), { say: 'Nearly' }, { exit: 0 }];
    const step = await run.start(overAcp(run.writer(''), { turn }));
    expect(await step.result()).toMatchObject({ exit: 'crashed', telemetry: { costUsd: 0.25, contextPercent: 10 } });
    expect([step.texts.includes('Nearly'), run.changed]).toEqual([true, ['a']]);
  });

  test('a conversation is loaded without its history or its earlier cost, if the agent can', async ({
    rig,
    expect,
  }) => {
    const run = await rig.prepared();
    const work = run.writer('', { resume: { id: 'session-1', totals: { usd: 1 } } });
    const turn = [{ say: 'Again.' }, costs(1.5)];
    expect(await run.do(overAcp(work, { turn }))).toMatchObject({ resumeFailed: true, conversation: null });

    const responses = {
      initialize: { result: { protocolVersion: 1, agentCapabilities: { loadSession: true } } },
      'session/load': { before: [{ say: 'History.' }, { update: EDITS.update }], result: null },
    };
    expect(await run.do(overAcp(work, { responses, turn }))).toMatchObject({
      exit: 'completed',
      answer: 'Again.',
      conversation: { id: 'session-1', totals: { usd: 1.5 } },
      telemetry: { costUsd: 0.5, toolCalls: 0 },
    });
  });

  test('a writer is allowed each tool once, and a reader only those that read', async ({ rig, expect }) => {
    const run = await rig.prepared();
    const script = { turn: [{ ask: ['read', 'edit', 'execute', 'other'] }] };
    const answerOf = async (work: AgentWork) => (await run.do(overAcp(work, script))).answer;
    expect(await answerOf(run.writer(''))).toBe('allow_once allow_once allow_once allow_once');
    expect(await answerOf(run.reader(''))).toBe('allow_once reject_once reject_once reject_once');
    expect(await run.do(overAcp(run.reader(''), { turn: [{ write: 'README.md' }, { say: 'Fine.' }] }))).toMatchObject({
      tampered: true,
    });
  });

  test.for([
    ['says its cost', [{ waitFor: 'session/cancel' }, costs(0.5)], 0.5],
    ['ignores that', [{ waitFor: 'nothing' }], null],
  ] as const)('a stop cancels the turn, and ends an agent that %s', async ([, rest, costUsd], { rig, expect }) => {
    const run = await rig.prepared();
    const step = await run.start(overAcp(run.writer(''), { turn: [EDITS, { say: 'Thinking' }, ...rest] }));
    await step.says('Thinking');
    expect(await (await rig.executor()).steer(step.key, 'Hurry.')).toBe(false);
    await (await rig.executor()).cancel(step.key, 'stopped');
    expect(await step.result()).toMatchObject({
      exit: 'stopped',
      telemetry: { costUsd, ...(costUsd && { unreported: true }) },
    });
    expect(run.changed).toEqual(['a']);
  });
}

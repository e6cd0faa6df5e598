import { describe } from 'vitest';
import { CLIS } from './clis.ts';
import { USAGE_LIMIT_SECONDS } from './model-server/refusals.ts';
import { test } from './rig.ts';

describe.concurrent.each(CLIS)('%s', (cli) => {
  test.for([
    ['auth', 'auth'],
    ['rate-limit', 'transient'],
    ['overload', 'transient'],
  ] as const)('meets %s and ends as %s after few requests', async ([refuse, exit], { rig, expect }) => {
    await rig.open(cli);
    expect(await rig.call([{ refuse }])).toMatchObject({ exit, answer: '', telemetry: { inputTokens: 0, costUsd: 0 } });
    // Codex makes each attempt at an overloaded server five times, and says nothing meanwhile.
    expect(rig.model.requests.length).toBeLessThanOrEqual(cli === 'codex' && refuse === 'overload' ? 5 : 2);
  });

  test('meets a usage limit half-way, and ends at once with its work, its spend and the reset', async ({
    rig,
    expect,
  }) => {
    await rig.open(cli);
    const result = await rig.call([{ write: { path: 'begun.txt', content: 'begun\n' } }, { refuse: 'usage-limit' }]);
    expect(result).toMatchObject({ exit: 'quota', commit: { status: 'committed' }, telemetry: rig.model.reported });
    expect(rig.model.requests.length).toBe(2);
    // With an API key, Claude Code does not pass the time on.
    if (cli === 'claude') expect(result.resetAt).toBeNull();
    else expect(Math.abs(Date.parse(result.resetAt) - Date.now() - USAGE_LIMIT_SECONDS * 1000)).toBeLessThan(60_000);
  });

  test('gets past one refusal by itself', async ({ rig, expect }) => {
    await rig.open(cli);
    expect(await rig.call([{ refuse: 'rate-limit' }, { say: 'Done.' }])).toMatchObject({
      exit: 'completed',
      answer: 'Done.',
      telemetry: rig.model.reported,
    });
    expect(rig.transcript.filter((entry) => entry.startsWith('retry: '))).toHaveLength(1);
  });

  test('gets an empty reply, which is paid for', async ({ rig, expect }) => {
    await rig.open(cli);
    const result = await rig.call([{}]);
    expect(result).toMatchObject({ exit: 'empty_reply', telemetry: rig.model.reported });
  });
});

import { emit, HANG, NO_LIMITS, type RigTest, usage, waitFor } from './rig.ts';

export function limits(test: RigTest) {
  test('each limit on usage ends the call, names itself, and keeps the work', async ({ rig, expect }) => {
    const run = await rig.prepared();
    for (const [limit, value] of Object.entries({ usd: 1, tokens: 20, usdPerCall: 1, turnsPerCall: 2 })) {
      const turns = `for n in 1 2 3 4; do ${usage({ costUsd: 0.6 })}; sleep 0.1; done`;
      const result = await run.write(`touch ${limit}; ${turns}; ${HANG}`, { [limit]: value });
      expect(result).toMatchObject({ exit: 'budget', limit, commit: { status: 'committed' } });
    }
  });

  test('the time of one call ends an agent that goes on talking, and keeps its work', async ({ rig, expect }) => {
    const run = await rig.prepared();
    const talks = `touch begun; while ${emit({ type: 'text', text: 'Still thinking.' })}; do sleep 0.1; done`;
    expect(await run.write(talks, { callMs: 500, idleMs: 60_000 })).toMatchObject({
      exit: 'budget',
      limit: 'timePerCall',
      commit: { status: 'committed' },
    });
  });

  test('a limit that only the last turn reaches leaves the answer standing', async ({ rig, expect }) => {
    const run = await rig.prepared();
    const result = await run.write(`${usage({ costUsd: 2 })}; ${emit({ type: 'result', text: 'Done' })}; sleep 1.3`, {
      usd: 1,
      turnsPerCall: 1,
    });
    expect(result).toMatchObject({ exit: 'completed', answer: 'Done', limit: null });
  });

  test('limits change while the step runs', async ({ rig, expect }) => {
    const run = await rig.prepared();
    const script = `${waitFor(rig.file('go'))}; for n in 1 2 3; do ${usage()}; sleep 0.1; done; ${HANG}`;
    const step = await run.start(run.writer(script), { turnsPerCall: 1 });
    const executor = await rig.executor();
    await executor.setLimits(step.key, { ...NO_LIMITS, turnsPerCall: 10 });
    rig.touch('go');
    await step.says('waiting');
    expect(await executor.steer(step.key, 'Hurry')).toBe(false);
    await executor.setLimits(step.key, { ...NO_LIMITS, timeMs: 1 });
    expect(await step.result()).toMatchObject({ exit: 'budget', limit: 'time', telemetry: { turns: 3 } });
  });

  test('silence ends an agent, and time ends a check', async ({ rig, expect }) => {
    const run = await rig.prepared();
    expect(await run.write('sleep 60', { idleMs: 200 })).toMatchObject({ exit: 'idle', limit: null });
    expect(await run.verify(['touch junk; sleep 60'], {}, { timeMs: 300 })).toMatchObject({
      kind: 'aborted',
      exit: 'budget',
    });
    expect(run.has('junk')).toBe(false);
  });

  test('a writer is told to wrap up when time or context runs short, and the next is not', async ({ rig, expect }) => {
    const run = await rig.prepared();
    const told = waitFor('.countersign/wrap-up');
    expect(await run.write(`${told}; cat .countersign/wrap-up`, { wrapUpMs: 100 })).toMatchObject({
      answer: expect.stringContaining('Time'),
    });
    const context = (contextTokens: number) => usage({ contextTokens, contextWindow: 100 });
    expect(await run.write(`${context(70)}; ${told}; ${context(85)}; ${HANG}`)).toMatchObject({
      exit: 'context_overflow',
    });
    expect(await run.write('test ! -e .countersign/wrap-up && echo Clear')).toMatchObject({ answer: 'Clear' });
    expect(run.changed).toEqual([]);
  });
}

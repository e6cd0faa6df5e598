import { expect, test } from 'vitest';
import { ANSWER_LIMIT } from '../stream/answer.ts';
import { TestCall } from '../testing/calls.ts';

const start = (options?) => TestCall.start('command', options);

test('plain output is the answer, JSON that is no event included, and settles nothing', async () => {
  const host = (await start()).prints(
    'Looks right.',
    '',
    '{"verdict":"approve"}',
    '{"type":"novel"}',
    '{"type":"text"',
  );
  expect(host.settlement).toBeNull();
  expect(host.exits().answer).toBe('Looks right.\n\n{"verdict":"approve"}\n{"type":"novel"}\n{"type":"text"');
});

test('a result outranks the plain output before and after it', async () => {
  const host = (await start()).prints('noise', { type: 'result', text: 'the answer' }, 'more noise');
  expect(host.exits().answer).toBe('the answer');
});

test('an endless answer keeps its end', async () => {
  const host = await start();
  for (let line = 0; line < 100; line++) host.prints('x'.repeat(100_000));
  const { answer } = host.prints('{"verdict":"approve"}').exits();
  expect(answer.length).toBeLessThanOrEqual(ANSWER_LIMIT);
  expect(answer.endsWith('x\n{"verdict":"approve"}')).toBe(true);
});

test('an error fails the call whatever the exit code or result, and its class outranks its words', async () => {
  const resetAt = new Date(Date.now() + 60_000).toISOString();
  const host = (await start()).prints(
    { type: 'error', message: 'Invalid API key', class: 'quota', resetAt },
    { type: 'result', text: 'fine' },
  );
  expect(host.exits(0)).toMatchObject({ exit: 'quota', resetAt, message: 'Invalid API key' });
});

test('an error cannot claim a class that is not a failure, and needs no message', async () => {
  expect((await start()).prints({ type: 'error', class: 'completed', resetAt: 'never' }).exits(0).exit).toBe('crashed');
});

test('a failing exit outranks a result, and is classed by stderr alone', async () => {
  const host = (await start()).prints("You've hit your usage limit.", { type: 'result', text: 'done' });
  expect(host.exits(2, 'oops')).toMatchObject({ exit: 'crashed', message: 'The agent exited with code 2: oops' });
});

test('stderr means nothing after a clean exit', async () => {
  expect((await start()).prints('done').exits(0, 'Invalid API key').exit).toBe('completed');
});

test('a crash after some work in a resumed conversation is not a failed resume', async () => {
  const host = await start({ work: { resume: { id: 'c1', totals: {} } } });
  expect(host.call.launch.env.COUNTERSIGN_RESUME).toBe('c1');
  expect(host.prints({ type: 'usage', inputTokens: 5 }).exits(1)).toMatchObject({
    resumeFailed: false,
    conversation: { id: 'c1' },
  });
});

test('the context is measured against the stated window, or else the configured one', async () => {
  const host = await start({ agent: { contextWindow: 1000 } });
  expect(host.call.telemetry().contextPercent).toBeNull();
  expect(host.prints({ type: 'usage', contextTokens: 75 }).call.telemetry().contextPercent).toBe(7.5);
  expect(host.prints({ type: 'usage', contextTokens: 90, contextWindow: 100 }).call.telemetry()).toMatchObject({
    contextPercent: 90,
    turns: 2,
  });
});

test('a file counts once however often it is touched', async () => {
  const tool = (name, summary) => ({ type: 'tool', name, summary });
  const host = (await start()).prints(
    tool('read', 'a.ts'),
    tool('read', 'b.ts'),
    tool('edit', 'a.ts'),
    tool('edit', '/repo/a.ts'),
    tool('test', 'unit'),
  );
  expect(host.call.telemetry()).toMatchObject({ toolCalls: 5, filesRead: 2, filesWritten: 1, lastTool: 'test unit' });
});

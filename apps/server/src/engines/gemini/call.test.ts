import { appendFileSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { TestCall } from '../testing/calls.ts';
import { play, recording } from '../testing/recordings.ts';

const reply = (id, timestamp, input) =>
  `${JSON.stringify({ id, timestamp, model: 'gemini-2.5-pro', tokens: { input, output: 10, thoughts: 5, total: input + 15 } })}\n`;

test("usage is read live from the session log: each of this call's replies once, and whole", async () => {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'gemini-')));
  onTestFinished(() => rmSync(home, { recursive: true }));
  mkdirSync(join(home, '.gemini/tmp/repo/chats'), { recursive: true });
  writeFileSync(join(home, '.gemini/projects.json'), JSON.stringify({ projects: { [home]: 'repo' } }));
  const log = join(home, '.gemini/tmp/repo/chats/session-today-abcdef12.jsonl');
  const host = await TestCall.start('gemini', { worktree: home, env: { HOME: home }, agent: { contextWindow: 1000 } });
  host.prints({ type: 'init', timestamp: '2026-02-01', session_id: 'abcdef12-3456' });

  const last = reply('c', '2026-02-03', 185);
  const longLine = `${'x'.repeat(3_000_000)}\n`;
  appendFileSync(
    log,
    reply('earlier', '2026-01-01', 7) + longLine + reply('b', '2026-02-02', 100).repeat(2) + last.slice(0, 20),
  );
  await expect.poll(() => host.call.telemetry(), { timeout: 10_000 }).toMatchObject({ turns: 1, inputTokens: 100 });
  appendFileSync(log, last.slice(20));
  host.exits(null);
  expect(host.call.telemetry()).toMatchObject({
    turns: 2,
    inputTokens: 285,
    outputTokens: 30,
    contextPercent: 20,
    costEstimated: true,
  });
});

test('it is ended at once at its second failed attempt', async () => {
  const host = await TestCall.start('gemini');
  const entries = recording('gemini', 'overload');
  const second = entries.findIndex(({ err }) => err?.startsWith('Attempt 2'));
  await play(host, entries.slice(0, second));
  expect(host.settlement).toBeNull();
  await play(host, entries.slice(second));
  expect(host.settlement).toBe('now');
});

test('the exit code is read as an HTTP status where the words are new', async () => {
  const host = (await TestCall.start('gemini')).prints({
    type: 'result',
    status: 'error',
    error: { message: 'Nein.' },
  });
  expect(host.exits(401 % 256).exit).toBe('auth');
});

test('an effort is not dropped in silence', async () => {
  const host = await TestCall.start('gemini', { agent: { effort: 'high' } });
  expect(host.transcript).toEqual([expect.stringMatching(/^notice: .*no setting for effort/)]);
});

import { EngineName, Telemetry } from '@countersign/shared';
import fc from 'fast-check';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { ENGINES } from './registry.ts';
import { TestCall } from './testing/calls.ts';
import { play, playToEnd, recording } from './testing/recordings.ts';

const SEEDED = { seed: 4717, numRuns: 60 };
const FINAL_WORDS = "Done. It now prints: You've hit your usage limit.";
const HOUR = 3_600_000;

afterEach(() => vi.useRealTimers());

/** Every place in an event that holds a value, as its parent and key. */
const placesIn = (value) =>
  typeof value === 'object' && value !== null
    ? Object.entries(value).flatMap(([key, inner]) => [[value, key], ...placesIn(inner)])
    : [];

describe.each(EngineName.options)('%s', (engine) => {
  async function replay(name, options?) {
    const entries = recording(engine, name);
    vi.useFakeTimers({ toFake: ['Date'], now: new Date(entries[0].startedAt ?? 0) });
    const host = await TestCall.start(engine, options);
    const outcome = await playToEnd(host, entries);
    return { host, outcome, telemetry: host.call.telemetry() };
  }

  test('sends the brief on stdin, and says in the environment what the call is', async () => {
    const work = { brief: 'BRIEF --force', role: 'review', lens: 'spec', subject: 'abc', commit: null };
    const { host } = await replay('success', { work, env: { KEPT: 'yes' } });
    const { args, env } = host.call.launch;
    expect(host.stdin).toContain('BRIEF --force');
    expect(args.join(' ')).not.toContain('BRIEF');
    expect(env).toMatchObject({
      KEPT: 'yes',
      COUNTERSIGN_RUN: 'run-1',
      COUNTERSIGN_ROLE: 'review',
      COUNTERSIGN_LENS: 'spec',
      COUNTERSIGN_HEAD: 'abc',
    });
    expect(Object.keys(env)).not.toContain('COUNTERSIGN_RESUME');
  });

  test("runs the agent's own command with its model, and names no model for an agent without one", async () => {
    const given = await replay('success', { agent: { command: ['./wrapper', '--quiet'], model: 'model-of-mine' } });
    const { command, args, env } = given.host.call.launch;
    expect([command, args[0]]).toEqual(['./wrapper', '--quiet']);
    expect(engine === 'command' ? env.COUNTERSIGN_MODEL : args.join(' ') + given.host.stdin).toContain('model-of-mine');
    const { host } = await replay('success', { work: { baselineModel: 'claude-opus-4-1' } });
    expect(JSON.stringify(host.call.launch.args) + host.stdin).not.toMatch(/model|opus/);
  });

  test('gives the last words as the answer, though they and a tool talk about errors', async () => {
    const { host, outcome } = await replay('success');
    expect(outcome).toMatchObject({ exit: 'completed', answer: FINAL_WORDS, message: null, resumeFailed: false });
    expect(host.transcript).toEqual([
      'text: Writing the file.',
      expect.stringMatching(/^tool: \w+ hello\.txt$/),
      expect.stringMatching(/^tool: \w+ echo 429 Too Many Requests$/),
      `text: ${FINAL_WORDS}`,
    ]);
    expect([host.inputEnded, host.settlement, host.call.send('Too late')]).toEqual([true, 'soon', false]);
  });

  test('counts each token once, and prices it', async () => {
    const { telemetry } = await replay('success');
    expect(telemetry).toMatchObject({
      inputTokens: 6600,
      cachedTokens: 600,
      outputTokens: 120,
      toolCalls: 2,
      filesWritten: 1,
    });
    expect(telemetry.costUsd).toBeGreaterThan(0);
    expect(telemetry.costEstimated).toBe(engine === 'codex' || engine === 'gemini');
  });

  test('keeps its outcome when the process lingers and is ended', async () => {
    const host = await TestCall.start(engine);
    await play(host, recording(engine, 'success'));
    expect(host.exits(null)).toMatchObject({ exit: 'completed', answer: FINAL_WORDS });
  });

  test('charges a resumed call for its own request alone', async () => {
    const { conversation } = (await replay('success')).outcome;
    const { host, outcome, telemetry } = await replay('resume', { work: { resume: conversation } });
    expect(JSON.stringify(host.call.launch) + host.stdin).toContain(conversation.id);
    expect(outcome).toMatchObject({ exit: 'completed', answer: 'Done again.', conversation: { id: conversation.id } });
    expect(telemetry).toMatchObject({ inputTokens: 4400, cachedTokens: 400, outputTokens: 80 });
  });

  test('says when the conversation to resume is gone', async () => {
    const { outcome } = await replay('resume-unknown', { work: { resume: { id: 'gone', totals: {} } } });
    expect(outcome).toMatchObject({ exit: 'crashed', resumeFailed: true, conversation: null });
  });

  test('keeps the conversation when a resume meets a refusal', async () => {
    const { outcome } = await replay('usage-limit', { work: { resume: { id: 'kept', totals: {} } } });
    expect(outcome).toMatchObject({ exit: 'quota', resumeFailed: false, conversation: { id: expect.any(String) } });
  });

  test('leaves an empty reply for the runner to judge', async () => {
    expect((await replay('empty-reply')).outcome).toMatchObject({ exit: 'completed', answer: '' });
  });

  test.each([
    ['auth', 'auth'],
    ['rate-limit', 'transient'],
    ['overload', 'transient'],
    ['usage-limit', 'quota'],
    ['billing', 'billing'],
    ['unknown-model', 'unknown_model'],
    ['context-overflow', 'context_overflow'],
  ])('classes %s as %s', async (name, exit) => {
    expect((await replay(name)).outcome).toMatchObject({ exit, answer: '', message: expect.stringMatching(/\w/) });
  });

  test('reads when a usage limit ends, and whom it covers', async () => {
    // With an API key, Claude Code does not pass the time on.
    const { outcome } = await replay(engine === 'claude' ? 'subscription-limit' : 'usage-limit');
    expect(Math.abs(Date.parse(outcome.resetAt) - Date.now() - 2 * HOUR)).toBeLessThan(60_000);
    expect(outcome.modelOnly).toBe(engine === 'gemini');
  });

  test('classes a process that dies before any event by its stderr', async () => {
    const end = async (stderr) => (await TestCall.start(engine)).exits(1, stderr);
    expect(await end('TypeError: x is undefined\n    at main (cli.js:401:12)')).toMatchObject({
      exit: 'crashed',
      message: expect.stringContaining('TypeError'),
    });
    expect((await end('Error: Invalid API key')).exit).toBe('auth');
  });

  test('never takes a call that was cut short for a finished one', async () => {
    const entries = recording(engine, 'success');
    for (let length = 0; length < entries.length; length++) {
      const host = await TestCall.start(engine);
      const { exit } = await playToEnd(host, entries.slice(0, length));
      expect(exit, `after ${length} entries`).toBe(host.settlement ? 'completed' : 'crashed');
    }
  });

  test('passes over the events and fields of a newer release', async () => {
    const expected = await replay('success');
    const entries = recording(engine, 'success');
    const novelty = fc.tuple(fc.nat(entries.length - 1), fc.jsonValue());
    await fc.assert(
      fc.asyncProperty(fc.array(novelty), async (novelties) => {
        const newer = entries.map((entry) => (entry.out ? { out: { ...entry.out, novel: novelties[0]?.[1] } } : entry));
        for (const [at, params] of novelties) newer.splice(at, 0, { out: { type: 'novel', method: 'novel', params } });
        const host = await TestCall.start(engine);
        expect(await playToEnd(host, newer)).toEqual(expected.outcome);
        expect(host.call.telemetry()).toEqual(expected.telemetry);
      }),
      SEEDED,
    );
  });

  test('never throws and keeps its figures sound, whatever is in the fields', async () => {
    // The SDK of the Agent Client Protocol logs each message that it passes over.
    const log = vi.spyOn(console, 'error').mockReturnValue();
    onTestFinished(() => log.mockRestore());
    const names = fc.constantFrom('success', 'resume', 'usage-limit', 'overload', 'auth');
    const damage = fc.array(fc.tuple(fc.nat(), fc.oneof(fc.jsonValue(), fc.double(), fc.integer())), {
      minLength: 20,
      maxLength: 200,
    });
    await fc.assert(
      fc.asyncProperty(names, damage, fc.array(fc.string({ unit: 'binary' })), async (name, changes, noise) => {
        const entries = structuredClone(recording(engine, name));
        const places = entries
          .flatMap(({ out }) => placesIn(out))
          .filter(([, key]) => key !== 'type' && key !== 'method');
        for (const [at, value] of places.length > 0 ? changes : []) {
          const [parent, key] = places[at % places.length];
          parent[key] = value;
        }
        const host = await TestCall.start(engine, { work: { baselineModel: 'opus' } });
        host.prints(...noise);
        expect(typeof (await playToEnd(host, entries)).answer).toBe('string');
        const { inputTokens, outputTokens, costUsd } = Telemetry.parse(host.call.telemetry());
        expect(Math.min(inputTokens, outputTokens, costUsd ?? 0)).toBeGreaterThanOrEqual(0);
      }),
      SEEDED,
    );
  });
});

test("a vendor's variables go to its own CLI, and to pi and opencode, which serve them all", () => {
  const owners = (name) => EngineName.options.filter((engine) => ENGINES[engine].ownsVariable(name));
  expect(owners('ANTHROPIC_API_KEY')).toEqual(['claude', 'pi', 'acp']);
  expect(owners('OPENAI_API_KEY')).toEqual(['codex', 'pi', 'acp']);
  expect(owners('GEMINI_API_KEY')).toEqual(['gemini', 'pi', 'acp']);
  expect(owners('ANTHROPIC_MODEL')).toEqual(['claude']);
  expect(owners('GEMINI_MODEL')).toEqual(['gemini']);
  for (const name of [
    'GITHUB_TOKEN',
    'AWS_SECRET_ACCESS_KEY',
    'CLAUDE_CODE_ENTRYPOINT',
    'CODEX_SANDBOX',
    'OPENCODE_PID',
  ])
    expect(owners(name)).toEqual([]);
});

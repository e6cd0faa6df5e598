import { readFileSync } from 'node:fs';
import type { EngineName } from '@countersign/shared';
import type { CallOutcome } from '../engine.ts';
import type { TestCall } from './calls.ts';

/** A line of a recording: when it began, an event on stdout, a line of stderr, or how the process ended. */
export interface RecordedLine {
  startedAt?: string;
  out?: Record<string, unknown>;
  err?: string;
  code?: number | null;
}

const usage = (nth: number): RecordedLine => ({
  out: { type: 'usage', inputTokens: nth * 1100, cachedTokens: nth * 100, outputTokens: nth * 20, costUsd: nth / 100 },
});
const failure = (message: string): RecordedLine[] => [{ out: { type: 'error', message } }, { code: 0 }];

/** `command` has no CLI to record, so the same cases are written out in its protocol. */
const COMMAND_CASES: Record<string, RecordedLine[]> = {
  success: [
    { out: { type: 'conversation', id: 'c1' } },
    { out: { type: 'text', text: 'Writing the file.' } },
    { out: { type: 'tool', name: 'write', summary: 'hello.txt' } },
    usage(1),
    { out: { type: 'tool', name: 'shell', summary: 'echo 429 Too Many Requests' } },
    usage(2),
    usage(3),
    { out: { type: 'result', text: "Done. It now prints: You've hit your usage limit." } },
    { code: 0 },
  ],
  resume: [usage(4), { out: { type: 'result', text: 'Done again.' } }, { code: 0 }],
  'resume-unknown': [{ err: 'No such conversation' }, { code: 1 }],
  'empty-reply': [usage(5), { code: 0 }],
  auth: [{ err: 'Not logged in · Please run /login' }, { code: 1 }],
  'rate-limit': failure('HTTP 429'),
  'usage-limit': failure('You’ve hit your usage limit. Try again in 2 hours.'),
  billing: failure('Your workspace is out of credits.'),
  overload: failure('API Error: Repeated 529 Overloaded errors'),
  'unknown-model': failure('Unknown model: retired'),
  'context-overflow': failure('Prompt is too long'),
};

/** `test/agents/record.ts` makes these from the pinned CLIs. */
export function recording(engine: EngineName, name: string): RecordedLine[] {
  if (engine === 'command') return COMMAND_CASES[name] ?? [];
  const text = readFileSync(new URL(`../recordings/${engine}/${name}.jsonl`, import.meta.url), 'utf8');
  return text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
}

export function play(host: TestCall, entries: RecordedLine[]): void {
  for (const { out, err } of entries) {
    if (out) host.prints(out);
    if (err) host.call.errorLine(err);
  }
}

/** Plays the entries and ends the process: as they say, or by a signal if they stop short. */
export function playToEnd(host: TestCall, entries: RecordedLine[]): CallOutcome {
  play(host, entries);
  return host.exits(entries.at(-1)?.code ?? null, entries.flatMap(({ err }) => err ?? []).join('\n'));
}

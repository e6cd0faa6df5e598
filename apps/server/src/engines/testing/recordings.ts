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

/** `test/agents/record.ts` records these from the pinned CLIs. Those of `command`, which has no CLI, are written out. */
export function recording(engine: EngineName, name: string): RecordedLine[] {
  const text = readFileSync(new URL(`../${engine}/recordings/${name}.jsonl`, import.meta.url), 'utf8');
  return text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
}

export async function play(host: TestCall, entries: RecordedLine[]): Promise<void> {
  for (const { out, err } of entries) {
    if (out) host.prints(out);
    if (err) host.call.errorLine(err);
    await host.call.caughtUp();
  }
}

/** Plays the entries and ends the process: as they say, or by a signal if they stop short. */
export async function playToEnd(host: TestCall, entries: RecordedLine[]): Promise<CallOutcome> {
  await play(host, entries);
  return host.exits(entries.at(-1)?.code ?? null, entries.flatMap(({ err }) => err ?? []).join('\n'));
}

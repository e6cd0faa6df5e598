import type { Heartbeat } from '../events.ts';
import { formatSpan, plural } from './format.ts';
import { oneLine } from './terminal.ts';

const QUIET_MS = 60_000;
const MISSED_BEATS = 3;
/** However short the interval is set, a busy machine can delay a beat by this much. */
const DELAY_MS = 5000;

/** What holds up a live step whose latest beat is `ageMs` old, if anything. */
export function heartbeatWarning(beat: Heartbeat, ageMs: number): string | null {
  if (ageMs > Math.max(MISSED_BEATS * beat.everyMs, DELAY_MS))
    return `No heartbeat for ${formatSpan(ageMs)}: its runner is not answering`;
  if (beat.waitingFor) return `Waiting for ${oneLine(beat.waitingFor)}`;
  if (beat.retrying)
    return `${plural(beat.retrying.count, 'retry', 'retries')} of the provider: ${oneLine(beat.retrying.lastError)}`;
  const silentMs = beat.idleMs + ageMs;
  const limit = beat.idleLimitMs ?? Number.POSITIVE_INFINITY;
  if (beat.agent === null || silentMs <= Math.min(QUIET_MS, limit / 2)) return null;
  const end = beat.idleLimitMs === null ? '' : `; the call ends in ${formatSpan(Math.max(0, limit - silentMs))}`;
  return `Quiet for ${formatSpan(silentMs)}${end}`;
}

/** The figures of a live step, each as a few words. */
export function heartbeatFigures(beat: Heartbeat, ageMs: number): string[] {
  const age = `beat ${formatSpan(ageMs)} ago`;
  if (beat.agent === null) return [age];
  const left = beat.idleLimitMs === null ? null : Math.max(0, beat.idleLimitMs - beat.idleMs - ageMs);
  return [
    `try ${beat.try}`,
    plural(beat.toolCalls, 'tool call'),
    `${plural(beat.filesRead, 'file')} read, ${beat.filesWritten} written`,
    age,
    ...(left === null ? [] : [`silence ends it in ${formatSpan(left)}`]),
  ];
}

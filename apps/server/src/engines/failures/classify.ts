import { stripVTControlCharacters } from 'node:util';
import type { CallContext, ProcessEnd } from '../engine.ts';
import type { FailureClass } from './phrases.ts';
import { plausibleResetTime, readResetTime } from './reset-time.ts';
import { classOfStatus, classOfWording, namesOneModel } from './wording.ts';

/** What a CLI said about a failure. Its structured fields outrank its words. */
export interface FailureReport {
  message: string;
  class?: FailureClass | undefined;
  /** The provider's HTTP status. Several classes share one, so it ranks below the words. */
  status?: number | undefined;
  /** In epoch milliseconds. */
  resetAt?: number | undefined;
  modelOnly?: boolean | undefined;
}

export interface ClassifiedFailure {
  exit: FailureClass;
  message: string;
  resetAt: string | null;
  modelOnly: boolean;
}

const MESSAGE_LIMIT = 4000;
const STDERR_LINES = 12;
/** Retrying will not get past a wait longer than this. */
const LONG_WAIT_MS = 5 * 60_000;

export function classify(failure: FailureReport, { env, work }: CallContext, now = Date.now()): ClassifiedFailure {
  const message = stripVTControlCharacters(failure.message.slice(0, MESSAGE_LIMIT)).trim();
  const stated = failure.resetAt === undefined ? null : plausibleResetTime(failure.resetAt, now);
  const resetAt = stated ?? readResetTime(message, now, env.TZ);
  let exit = failure.class ?? classOfWording(message) ?? classOfStatus(failure.status) ?? 'crashed';
  if (!failure.class && resetAt !== null) {
    // Whatever comes back by itself needs no money, and a rate limit that lasts hours is a quota.
    if (exit === 'billing' || (exit === 'transient' && resetAt - now > LONG_WAIT_MS)) exit = 'quota';
  }
  return {
    exit,
    message: message || 'The agent reported an error and gave no reason.',
    resetAt: resetAt !== null && exit === 'quota' ? new Date(resetAt).toISOString() : null,
    modelOnly: exit === 'unknown_model' || (failure.modelOnly ?? namesOneModel(message, work.agent.model)),
  };
}

const isNoise = (line: string): boolean => line === '' || /^at .*:\d+|\bretrying\b/i.test(line);

/** For a process that ended with no error event: the last line of its stderr that means something, else its end. */
export function failureReportAtExit({ code, stderrTail }: ProcessEnd): FailureReport {
  const lines = stripVTControlCharacters(stderrTail)
    .split('\n')
    .map((line) => line.trim().slice(-MESSAGE_LIMIT))
    .filter((line) => !isNoise(line))
    .slice(-STDERR_LINES);
  const lastKnownError = lines.findLastIndex((line) => classOfWording(line) !== null);
  // The lines after it may hold its reset time.
  if (lastKnownError >= 0) return { message: lines.slice(lastKnownError).join('\n') };
  const ending = code === null ? 'The agent was ended by a signal' : `The agent exited with code ${code}`;
  return { class: 'crashed', message: lines.length > 0 ? `${ending}: ${lines.slice(-3).join('\n')}` : `${ending}.` };
}

import { stripVTControlCharacters } from 'node:util';
import type { CallContext, ProcessEnd } from '../engine.ts';
import { isAboutTheWork } from './about-the-work.ts';
import type { FailureClass } from './phrases.ts';
import { plausibleResetTime, readResetTime } from './reset-time.ts';
import { classOfStatus, classOfWording, namesOneModel } from './wording.ts';

/** What a CLI said about a failure. Where its structured fields and its message disagree, the fields win. */
export interface FailureReport {
  message: string;
  class?: FailureClass | undefined;
  /** The provider's HTTP status. Several classes share a status, so it is used only if the message settles nothing. */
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
/** A rate limit that lasts longer than this is treated as a quota, as retrying will not outlast it. */
const LONG_WAIT_MS = 5 * 60_000;

export function classify(failure: FailureReport, { env, work }: CallContext, now = Date.now()): ClassifiedFailure {
  const message = stripVTControlCharacters(failure.message.slice(0, MESSAGE_LIMIT)).trim();
  const stated = failure.resetAt === undefined ? null : plausibleResetTime(failure.resetAt, now);
  const resetAt = stated ?? readResetTime(message, now, env.TZ);
  let exit = failure.class ?? classOfWording(message) ?? classOfStatus(failure.status) ?? 'crashed';
  if (!failure.class && resetAt !== null) {
    // An error with a reset time ends without payment, so it is not `billing`; and a long rate limit is a quota.
    if (exit === 'billing' || (exit === 'transient' && resetAt - now > LONG_WAIT_MS)) exit = 'quota';
  }
  return {
    exit,
    message: message || 'The agent reported an error and gave no reason.',
    resetAt: resetAt !== null && exit === 'quota' ? new Date(resetAt).toISOString() : null,
    modelOnly: exit === 'unknown_model' || (failure.modelOnly ?? namesOneModel(message, work.agent.model)),
  };
}

/** Stack frames, and failures that the CLI got over. Codex goes on by HTTP when its websocket is refused. */
const isNoise = (line: string): boolean =>
  line === '' || /^at .*:\d+|\bretrying\b|failed to connect to responses websocket/i.test(line);

/**
 * For a process that ended without an error event. Uses the last line of stderr that matches a known error, or else
 * reports a crash with its last lines.
 */
export function failureReportAtExit({ code, stderrTail }: ProcessEnd): FailureReport {
  const lines = stripVTControlCharacters(stderrTail)
    .split('\n')
    .map((line) => line.trim().slice(-MESSAGE_LIMIT))
    .filter((line) => !isNoise(line))
    .slice(-STDERR_LINES);
  const ownLines = lines.filter((line) => !isAboutTheWork(line));
  const lastKnownError = ownLines.findLastIndex((line) => classOfWording(line) !== null);
  // The lines after it may hold its reset time.
  if (lastKnownError >= 0) return { message: ownLines.slice(lastKnownError).join('\n') };
  const ending = code === null ? 'The agent was ended by a signal' : `The agent exited with code ${code}`;
  return { class: 'crashed', message: lines.length > 0 ? `${ending}: ${lines.slice(-3).join('\n')}` : `${ending}.` };
}

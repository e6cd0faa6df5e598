// Results for steps that end without the word of the runner that had them.
import { NO_TELEMETRY } from '@countersign/shared';
import type { AbortedResult, AgentResult, StepResult } from '../core/model/results.ts';
import type { StepProgress } from './executor.ts';

export const aborted = (exit: AbortedResult['exit'], message: string, durationMs = 0): AbortedResult => ({
  kind: 'aborted',
  durationMs,
  exit,
  message,
});

export const cancelledEarly = (exit: 'stopped' | 'interrupted'): AbortedResult =>
  aborted(exit, 'The step was cancelled before it started.');

/** It carries what the call was last known to have spent. */
export const failedCall = (
  exit: AgentResult['exit'],
  message: string,
  progress: Omit<StepProgress, 'idleMs'> | null,
): AgentResult => ({
  kind: 'agent',
  durationMs: progress?.elapsedMs ?? 0,
  exit,
  limit: null,
  answer: '',
  telemetry: progress?.telemetry ?? NO_TELEMETRY,
  conversation: null,
  resumeFailed: false,
  failure: { message, exitCode: null, stdoutTail: '', stderrTail: '' },
  resetAt: null,
  modelOnly: false,
  commit: null,
  tampered: false,
  statusFile: null,
});

/** A result whose commits did not reach the branch. A call keeps its answer and its spend. */
export function withFailedCommit(result: StepResult, output: string, at: { head: string; base: string }): StepResult {
  if ((result.kind !== 'agent' && result.kind !== 'commit') || !result.commit) {
    return aborted('crashed', output, result.durationMs);
  }
  const { head, base } = at;
  return { ...result, commit: { status: 'failed', head, differsFromBase: head !== base, changes: [], output } };
}

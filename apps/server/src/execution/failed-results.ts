// Builds results for steps that failed without their runner reporting a result, or whose result could not be applied.

import { cutOff, NO_TELEMETRY } from '@countersign/shared';
import type { AbortedResult, AgentResult, StepResult } from '../core/model/results.ts';
import { SetupFailure } from '../workspace/setup/setup-failure.ts';
import type { StepProgress } from './executor.ts';
import { faultBehind } from './machine-faults.ts';

export const aborted = (exit: AbortedResult['exit'], message: string, durationMs = 0): AbortedResult => ({
  kind: 'aborted',
  durationMs,
  exit,
  message,
});

export const cancelledEarly = (exit: 'stopped' | 'interrupted'): AbortedResult =>
  aborted(exit, 'The step was cancelled before it started.');

/** `progress` is the call's last report, so that what it had spent is still recorded. */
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
  telemetry: cutOff(progress?.telemetry ?? NO_TELEMETRY),
  conversation: null,
  resumeFailed: false,
  failure: { message, exitCode: null, stdoutTail: '', stderrTail: '' },
  resetAt: null,
  modelOnly: false,
  commit: null,
  tampered: false,
  statusFile: null,
});

/** Turns a result into one whose commit did not reach the branch. An agent call keeps its answer and its spend. */
export function withFailedCommit(result: StepResult, output: string, at: { head: string; base: string }): StepResult {
  if ((result.kind !== 'agent' && result.kind !== 'commit') || !result.commit) {
    return aborted('crashed', output, result.durationMs);
  }
  const { head, base } = at;
  return { ...result, commit: { status: 'failed', head, differsFromBase: head !== base, changes: [], output } };
}

export function describeError(error: unknown): string {
  if (error instanceof SetupFailure) return `${error.message}\n${error.output}`.trim();
  return faultBehind(error) ?? (error as Error).message ?? String(error);
}

import type { CheckResult } from '@countersign/shared';
import type { RunRecord } from '../model/run.ts';
import type { Step } from '../model/steps.ts';
import { verificationAtHead } from './gate.ts';

export const checksOf = (step: Step | undefined): CheckResult[] =>
  step?.result?.kind === 'verify' ? step.result.checks : [];

export const firstFailure = (checks: CheckResult[]): CheckResult | undefined =>
  checks.find(({ status }) => status === 'failed' || status === 'error');

export function checksAtHead(run: RunRecord): CheckResult[] {
  const stepId = verificationAtHead(run)?.stepId;
  return checksOf(run.steps.find(({ id }) => id === stepId));
}

/** Checks given in the request are the task's goal, so only the repository's own are expected to pass on the base. */
export function baseChecks({ settings, repositoryChecks }: RunRecord): string[] {
  return settings.checkBase ? settings.verify.filter((command) => repositoryChecks.includes(command)) : [];
}

import { type CheckResult, durationToMs } from '@countersign/shared';
import type { PassedCheck, ProveWork } from '../model/jobs.ts';
import type { RunRecord } from '../model/run.ts';
import type { Step } from '../model/steps.ts';
import { checksAtHead, checksOf } from '../policy/checks.ts';

const passedAmong = (checks: CheckResult[], commands: string[]): PassedCheck[] =>
  checks
    .filter(({ command, status }) => status === 'passed' && commands.includes(command))
    .map(({ command, durationMs }) => ({ command, durationMs }));

export function proveWork(run: RunRecord, { head, base }: Step, command: string): ProveWork {
  const { verify, testFiles, proof } = run.settings;
  const baseCheck = run.steps.findLast((step) => step.order.kind === 'base_check' && step.base === base);
  return {
    kind: 'prove',
    head,
    command,
    testFiles,
    timeMs: proof === 'auto' || proof === 'off' ? null : durationToMs(proof),
    headChecks: passedAmong(checksAtHead(run), [...verify, command]),
    baseChecks: run.checks.base === 'unchecked' ? [] : passedAmong(checksOf(baseCheck), verify),
  };
}

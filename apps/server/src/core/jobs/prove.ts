import { type CheckResult, durationToMs } from '@countersign/shared';
import type { PassedCheck, ProveWork } from '../model/jobs.ts';
import type { RunRecord } from '../model/run.ts';
import { isBaseCheck, type Step } from '../model/steps.ts';
import { checksAtHead, checksOf } from '../policy/checks.ts';

const passedAmong = (checks: CheckResult[], commands: string[]): PassedCheck[] =>
  checks
    .filter(({ command, status }) => status === 'passed' && commands.includes(command))
    .map(({ command, durationMs }) => ({ command, durationMs }));

export function proveWork(run: RunRecord, { head, base }: Step, command: string): ProveWork {
  const { verify, testFiles, proof } = run.settings;
  const onBase = run.steps.filter((step) => step.order.kind === 'base_check' && step.base === base);
  const baseCheck = run.checks.base === 'unchecked' ? undefined : onBase.findLast(isBaseCheck);
  const trial = run.checks.testOnBase === 'usable' ? onBase.findLast((step) => !isBaseCheck(step)) : undefined;
  return {
    kind: 'prove',
    head,
    command,
    testFiles,
    timeMs: proof === 'auto' || proof === 'off' ? null : durationToMs(proof),
    headChecks: passedAmong(checksAtHead(run), [...verify, command]),
    baseChecks: [...passedAmong(checksOf(baseCheck), verify), ...passedAmong(checksOf(trial), [command])],
  };
}

import type { Recorder } from '../decision/flow.ts';
import { openStep } from '../decision/open-step.ts';
import { owedCleanUp, wasCutShort } from '../model/clean-up.ts';
import type { StepResult } from '../model/results.ts';
import { isOpen, type Step } from '../model/steps.ts';

/** Frees a merged run's worktree and then deletes its branch. They are two steps, as the branch may be needed longer. */
export function cleanUp(c: Recorder, isBranchNeeded: boolean): void {
  const { steps } = c.run;
  const part = owedCleanUp(c.run);
  if (part === null || steps.some(isOpen) || (part === 'branch' && isBranchNeeded)) return;
  openStep(c, `clean-up.${steps.length}`, { kind: 'release', onlyIfSettled: true, cleansUp: part });
}

export function recordCleanUp(c: Recorder, { order }: Step, result: StepResult): void {
  if (order.kind !== 'release' || !order.cleansUp || result.kind !== 'aborted' || wasCutShort(result)) return;
  const kept = order.cleansUp === 'worktree' ? 'The worktree and the branch are kept.' : 'The branch is kept.';
  c.emit({ type: 'warning_noted', message: `${kept} ${result.message}` });
}

// The checks of the top run only once work has left its subfolder, so the base is tried with them only if one fails.
import type { CheckResult } from '@countersign/shared';
import type { RunRecord } from '../model/run.ts';
import { isBaseCheck } from '../model/steps.ts';
import { checksAtHead, checksOf, firstFailure, topCommandsAtHead } from './checks.ts';

/** Whether the base has the head's failure too, if that is in a check of the top and nobody has said to go on. */
export function topFailureOnBase(run: RunRecord): CheckResult | 'untried' | null {
  const command = firstFailure(checksAtHead(run))?.command;
  if (command === undefined || !topCommandsAtHead(run).includes(command)) return null;
  if (!run.settings.checkBase || run.operator.waived.includes('base_failing')) return null;
  const tried = run.steps
    .slice(run.steps.findLastIndex(({ order }) => order.kind === 'verify'))
    .findLast((step) => isBaseCheck(step) && step.result?.kind === 'verify');
  if (!tried) return 'untried';
  const failure = firstFailure(checksOf(tried));
  return failure?.command === command ? failure : null;
}

import type { Proof } from '@countersign/shared';
import type { RunRecord } from '../model/run.ts';
import { checksPassed, probedCommand } from './gate.ts';

const skippedAt = (head: string): Proof => ({
  head,
  stepId: null,
  oldTests: 'skipped',
  newTests: 'skipped',
  unnoticed: [],
  hunks: { total: 0, untried: 0 },
  changedTests: [],
  output: { oldTests: '', newTests: '' },
  notes: [],
});

/** Null until the head has passed its checks and been probed. */
export function proofAtHead(run: RunRecord): Proof | null {
  if (run.checks.proof?.head === run.head) return run.checks.proof;
  return probedCommand(run) === null && checksPassed(run) ? skippedAt(run.head) : null;
}

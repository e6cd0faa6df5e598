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

/** Edits under which the old tests still pass count too: they may let a later fault through. */
export const altersOldTests = (proof: Proof | null): boolean =>
  proof !== null && (proof.oldTests === 'failed' || proof.changedTests.length > 0);

/** The checks whose scripts no probe takes from the base. */
export function unprobedChecks(run: RunRecord): string[] {
  const test = probedCommand(run);
  const probed = test === null ? [] : [test, ...test.split(' && ')];
  return run.settings.verify.filter((command) => !probed.includes(command));
}

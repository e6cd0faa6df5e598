import type { RunRecord } from '../model/run.ts';
import { awaitsApproval, checksSettled, lensSettled } from './gate.ts';
import { lensesOf } from './rounds.ts';

/** The pushed head, for as long as it stands: a rework that is owed, or stricter settings, withdraw it. */
export function countersignedHead(run: RunRecord): string | null {
  const reviewed = lensesOf(run).every((lens) => lensSettled(run, { lens, task: null }));
  const stands = run.published === run.head && run.assignment === null && run.control !== 'rejected';
  return stands && checksSettled(run) && reviewed && !awaitsApproval(run) ? run.head : null;
}

import { type Action, type QuestionReason, type Run, WAYS_ON } from '@countersign/shared';
import type { RunRecord } from '../model/run.ts';
import type { RunStatus } from '../model/status.ts';
import { forgeChecksAreOpen } from './delivery-fixes.ts';
import { needsOf } from './needs.ts';
import { rulingOf } from './rounds.ts';

/** These let the work go on with its findings open. */
const OVERRULING: Action[] = ['clear', 'waive', 'approve-plan'];

const awaitsMissingChecks = (run: RunRecord, { reason }: RunStatus): boolean =>
  reason === 'delivery_failed' && forgeChecksAreOpen(run) && run.forge.pullRequest?.missingChecks?.overdue === true;

/** The answers to this run's question, best first, whether or not they are possible now. */
export function waysOnOf(run: RunRecord, status: RunStatus): Run['waysOn'] {
  if (status.state !== 'needs_operator') return [];
  if (status.noSandbox) return [{ action: 'resume', purpose: 'Look for a sandbox again.' }];
  const purposes = {
    ...(needsOf(run, status)?.idle && { extend: 'Allow the agent a longer silence, and try again.' }),
    ...(awaitsMissingChecks(run, status) && { clear: 'Waive the checks that have not run, on the record.' }),
    ...WAYS_ON[status.reason as QuestionReason],
  };
  const ways = Object.entries(purposes).map(([action, purpose]) => ({ action: action as Action, purpose }));
  if (rulingOf(run) !== 'rejected') return ways;
  return ways.toSorted((a, b) => Number(OVERRULING.includes(a.action)) - Number(OVERRULING.includes(b.action)));
}

import { shortHash } from '@countersign/shared/wording';
import { currentPlan, hasEmptyPlan, isPlanning, subjectOf } from '../model/pieces.ts';
import { Refusal } from '../model/refusal.ts';
import type { RunRecord } from '../model/run.ts';
import { activate, type Handler, isStopping, isWriting, obstacleIfEnded, restart } from './handler.ts';

function obstacle(run: RunRecord): string | null {
  if (!isPlanning(run) || !currentPlan(run)) return 'The run has no plan that awaits approval.';
  if (hasEmptyPlan(run)) return 'The plan has no tasks. Clear the run to accept that, or revise it.';
  if (isStopping(run)) return 'The run is still stopping.';
  return isWriting(run) ? 'The plan is being revised. Wait for the new one.' : null;
}

/** An approval is an operator's clearance of the plan's hash. */
export const approvePlan: Handler<'approve-plan'> = {
  reliesOn: ['plan', 'question', 'objections', 'settings'],
  obstacle: (run) => obstacleIfEnded(run) ?? obstacle(run),
  describe: (_, { hash }) => `Plan ${shortHash(hash)}`,
  apply(c, { hash, reason }, by) {
    const head = subjectOf(c.run);
    if (hash !== head)
      throw new Refusal('conflict', `The plan's hash is now ${head}. Read that plan before you approve it.`);
    c.emit({
      type: 'clearance',
      head,
      by,
      reason: reason || 'The plan is approved.',
      covers: 'review',
      lens: 'plan',
      task: null,
      dissent: null,
    });
    activate(c);
    restart(c);
  },
};

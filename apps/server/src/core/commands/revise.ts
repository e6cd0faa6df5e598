import { currentPlan, isPlanning } from '../model/pieces.ts';
import type { RunRecord } from '../model/run.ts';
import { isWriterStep } from '../model/steps.ts';
import { requestRevision } from '../policy/revisions.ts';
import { activate, type Handler, isStopping, isWriting, obstacleIfEnded, restart } from './handler.ts';

function obstacle(run: RunRecord): string | null {
  if (isStopping(run)) return 'The run is still stopping.';
  if (isWriting(run)) return 'A writer is at work. Use steer to tell it something.';
  const begun = isPlanning(run) ? currentPlan(run) !== undefined : run.steps.some(isWriterStep);
  return begun ? null : 'No agent has worked on this run yet. Use steer to add to its brief.';
}

export const revise: Handler<'revise'> = {
  reliesOn: ['head', 'plan', 'question'],
  obstacle: (run) => obstacleIfEnded(run) ?? obstacle(run),
  describe: (_, { message }) => message,
  apply(c, { message, comments = [] }, by) {
    requestRevision(c, [{ by, message, comments }]);
    activate(c);
    restart(c);
  },
};

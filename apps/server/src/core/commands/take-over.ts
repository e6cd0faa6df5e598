// An operator takes a run's worktree to work in by hand, and gives it back.

import { isPlanning } from '../model/pieces.ts';
import { Refusal } from '../model/refusal.ts';
import { liveSteps } from '../model/status.ts';
import { reopenGate } from '../policy/plans/task-gates.ts';
import { requestRevision } from '../policy/revisions.ts';
import { activate, type Handler, obstacleIfEnded, restart } from './handler.ts';
import { hasHadWorktree } from './open-worktree.ts';

export const takeOver: Handler<'take-over'> = {
  reliesOn: [],
  obstacle(run) {
    if (isPlanning(run)) return obstacleIfEnded(run) ?? 'Nothing is written until its plan is accepted.';
    return obstacleIfEnded(run) ?? (hasHadWorktree(run) ? null : 'The run has no worktree yet.');
  },
  apply(c, { reason }, by) {
    const detail = `Taken over by ${by}${reason ? `: ${reason}` : '.'}`;
    c.emit({ type: 'taken_over', by });
    c.emit({ type: 'control_changed', control: 'paused', detail });
    restart(c);
  },
};

export const handBack: Handler<'hand-back'> = {
  reliesOn: ['standing'],
  obstacle(run) {
    if (run.operator.takenOverBy === null) return 'Nobody has taken the run over.';
    return liveSteps(run).length > 0 ? 'The run is still stopping.' : null;
  },
  describe: (_, { finished, message }) => [finished && 'The writing is finished.', message].filter(Boolean).join(' '),
  apply(c, { finished = false, message }, by) {
    // A run that has ended meanwhile only gets its worktree back.
    const hasEnded = obstacleIfEnded(c.run) !== null;
    if (hasEnded && message !== undefined)
      throw new Refusal('conflict', 'The run has ended, so no writer would get the message. Use follow-up for it.');
    c.emit({ type: 'handed_back', by, finished: finished && !hasEnded });
    if (hasEnded) return;
    reopenGate(c);
    if (message !== undefined && c.run.work.blocked !== null) requestRevision(c, [{ by, message, comments: [] }]);
    else if (message !== undefined) c.emit({ type: 'steer_queued', by, message });
    activate(c);
    restart(c);
  },
};

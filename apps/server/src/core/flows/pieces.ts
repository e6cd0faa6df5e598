import { done, type FlowContext, type FlowMove, flow, to } from '../decision/flow.ts';
import { currentPiece, pieceIds, reviewsEachPiece, plannedTask as taskNamed } from '../model/pieces.ts';
import { assign } from '../policy/assignments.ts';
import { testCommand } from '../policy/test-command.ts';
import { checklistStep } from './checklist-step.ts';
import { plannedTask } from './planned-task.ts';
import { review } from './review.ts';
import { work } from './work.ts';

type Stages = { write: null; check: null; review: null };
type Next = FlowMove<Stages, null>;

/** A plan's tasks or a checklist's steps, one after the other: each is written, verified and reviewed. */
export const pieces = flow<null, Stages, null>('pieces', {
  start: next,
  after: {
    write: () => to('check', work({ until: 'verified' })),
    check(c) {
      const piece = currentPiece(c.run);
      return piece && reviewsEachPiece(c.run) && piece.from !== c.run.head
        ? to('review', review({ lens: 'task', task: piece.id }))
        : finish(c);
    },
    review: finish,
  },
});

function next(c: FlowContext): Next {
  if (!currentPiece(c.run)) {
    const id = pieceIds(c.run)[c.run.plan.pieces.length];
    if (id === undefined) return done(null);
    begin(c, id);
  }
  return to('write', c.run.mode === 'planned' ? plannedTask(null) : checklistStep(null));
}

function begin(c: FlowContext, id: string): void {
  const task = taskNamed(c.run, id);
  if (!task) {
    c.emit({ type: 'piece_started', id, phase: 'advise' });
    return;
  }
  const role = task.tdd && testCommand(c.run) !== null ? 'write_tests' : 'implement';
  c.emit({ type: 'piece_started', id, phase: role });
  assign(c, { role, cause: 'task' });
}

function finish(c: FlowContext): Next {
  c.emit({ type: 'piece_advanced', phase: 'done' });
  return next(c);
}

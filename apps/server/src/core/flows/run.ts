import { shortHash } from '@countersign/shared/wording';
import { ask, type FlowContext, type FlowMove, flow, hold, question, questionWithCause, to } from '../decision/flow.ts';
import { isPlanning } from '../model/pieces.ts';
import { assign } from '../policy/assignments.ts';
import { awaitsApproval } from '../policy/gate.ts';
import { delivery } from './delivery.ts';
import { type OperationResult, operation } from './operation.ts';
import { pieces } from './pieces.ts';
import { planning } from './planning.ts';
import { prepare } from './prepare.ts';
import { review } from './review.ts';
import { work } from './work.ts';

type Stages = {
  handBack: OperationResult;
  prepare: null;
  planning: null;
  pieces: null;
  work: null;
  review: null;
  deliver: null;
};
type Next = FlowMove<Stages, never>;

const verified = (): Next => to('work', work({ until: 'verified' }));

/** The root. It never ends: a new head, even one made while merging, is checked and reviewed again. */
export const run = flow<null, Stages, never>('run', {
  start: begin,
  after: {
    handBack(c, outcome) {
      if (outcome.kind !== 'commit' || outcome.commit.status !== 'failed') return begin(c);
      const detail = 'What was left in the worktree could not be committed. It is kept there; resume to try again.';
      return ask(questionWithCause('commit_failed', detail, outcome.commit.output));
    },
    prepare(c) {
      if (isPlanning(c.run)) return to('planning', planning(null));
      if (c.run.mode === 'direct' && !c.run.work.written && !c.run.work.assignment)
        assign(c, { role: 'implement', cause: 'task' });
      return to('pieces', pieces(null));
    },
    planning: () => to('pieces', pieces(null)),
    pieces: verified,
    work: () => to('review', review({ lens: null, task: null })),
    review: (c) => (awaitsApproval(c.run) ? askApproval(c) : to('deliver', delivery(null))),
    deliver: verified,
  },
});

/** What an operator has handed back is committed before any other step can take it for a writer's work, or undo it. */
function begin({ run }: FlowContext): Next {
  const leftBy = run.operator.handedBackBy;
  return leftBy === null ? to('prepare', prepare(null)) : to('handBack', operation({ kind: 'commit', leftBy }));
}

function askApproval(c: FlowContext): Next {
  c.enter('approval');
  return hold(
    question(
      'approval_required',
      `Commit ${shortHash(c.run.head)} has come through, and this run's settings require an operator's clearance.`,
    ),
  );
}

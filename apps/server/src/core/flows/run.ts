import { shortHash } from '@countersign/shared/wording';
import { type FlowContext, type FlowMove, flow, hold, question, to } from '../decision/flow.ts';
import { isPlanning } from '../model/pieces.ts';
import { assign } from '../policy/assignments.ts';
import { awaitsApproval } from '../policy/gate.ts';
import { delivery } from './delivery.ts';
import { pieces } from './pieces.ts';
import { planning } from './planning.ts';
import { prepare } from './prepare.ts';
import { review } from './review.ts';
import { work } from './work.ts';

type Stages = { prepare: null; planning: null; pieces: null; work: null; review: null; deliver: null };
type Next = FlowMove<Stages, never>;

const verified = (): Next => to('work', work({ until: 'verified' }));

/** The root. It never ends: a new head, even one made while merging, is checked and reviewed again. */
export const run = flow<null, Stages, never>('run', {
  start: () => to('prepare', prepare(null)),
  after: {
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

function askApproval(c: FlowContext): Next {
  c.enter('approval');
  return hold(
    question(
      'approval_required',
      `Commit ${shortHash(c.run.head)} has come through, and this run's settings require an operator's clearance.`,
    ),
  );
}

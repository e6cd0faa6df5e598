import type { Basis } from '@countersign/shared';
import { type Context, flow, hold, type Move, question, to } from '../engine/flow.ts';
import { shortHash } from '../model/phrases.ts';
import { awaitsApproval, basisOf } from '../policy/gate.ts';
import { prepare } from './prepare.ts';
import { review } from './review.ts';
import { assign, work } from './work.ts';

type Stages = { prepare: null; work: null; review: null };

/** The root. It never ends: `ready` is a hold, so it lasts only while the facts still bear it out. */
export const run = flow<null, Stages, never>('run', {
  start: () => to('prepare', prepare(null)),
  after: {
    prepare(c) {
      if (!c.run.written && !c.run.assignment) assign(c, { role: 'implement', cause: 'task' });
      return to('work', work({ task: null }));
    },
    work: () => to('review', review({ lens: null, task: null })),
    review: conclude,
  },
});

const READY: Record<Basis, string> = {
  approved: 'was approved in review',
  cleared: 'was cleared on the record',
  unreviewed: 'is done, with review switched off',
};

function conclude(c: Context): Move<Stages, never> {
  const commit = `Commit ${shortHash(c.run.head)}`;
  if (awaitsApproval(c.run)) {
    c.enter('approval');
    return hold(
      question(
        'approval_required',
        `${commit} has come through, and this run's settings require an operator's clearance.`,
      ),
    );
  }
  c.enter('done');
  return hold({ state: 'ready', detail: `${commit} ${READY[basisOf(c.run)]}.` });
}

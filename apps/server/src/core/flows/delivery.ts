import { done, type FlowMove, flow, to } from '../decision/flow.ts';
import { mayDeliver } from '../policy/dependencies.ts';
import { mergeIsDue } from '../policy/merging.ts';
import { mergeQueue } from './merge-queue.ts';
import { pullRequest } from './pull-request.ts';
import { ready } from './ready.ts';

type Stages = { merge: null; pull: null };

/** Delivers a head that has passed the gate. It ends only when there is a new head, or new work, to take through again. */
export const delivery = flow<null, Stages, null>('delivery', {
  start(c): FlowMove<Stages, null> {
    if (!mayDeliver(c)) return done(null);
    if (c.run.settings.deliver === 'pull_request') return to('pull', pullRequest(null));
    return mergeIsDue(c.run) ? to('merge', mergeQueue(null)) : ready(c);
  },
  after: { merge: () => done(null), pull: () => done(null) },
});

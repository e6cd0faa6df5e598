import { done, type FlowMove, flow, to } from '../decision/flow.ts';
import { mayDeliver } from '../policy/dependencies.ts';
import { hasUnguardedCommits, passedScan } from '../policy/history.ts';
import { mergeIsDue } from '../policy/merging.ts';
import { branchPush } from './branch-push.ts';
import { historyScan } from './history-scan.ts';
import { mergeQueue } from './merge-queue.ts';
import { pullRequest } from './pull-request.ts';
import { ready } from './ready.ts';

type Stages = { merge: null; pull: null; push: null; scan: null };

/** Delivers a head that has passed the gate. It ends only when there is a new head, or new work, to take through again. */
export const delivery = flow<null, Stages, null>('delivery', {
  start(c): FlowMove<Stages, null> {
    if (!mayDeliver(c)) return done(null);
    if (c.run.settings.deliver === 'pull_request') return to('pull', pullRequest(null));
    if (mergeIsDue(c.run)) return to('merge', mergeQueue(null));
    if (c.run.settings.deliver === 'push' && c.run.forge.pushed?.head !== c.run.head)
      return to('push', branchPush(null));
    return hasUnguardedCommits(c.run) && !passedScan(c.run) ? to('scan', historyScan(null)) : ready(c);
  },
  after: { merge: () => done(null), pull: () => done(null), push: () => done(null), scan: () => done(null) },
});

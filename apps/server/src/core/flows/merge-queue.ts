import { ask, done, type FlowContext, type FlowMove, flow, hold, question, to } from '../decision/flow.ts';
import { behindInMergeQueue } from '../policy/admission.ts';
import { mayDeliver } from '../policy/dependencies.ts';
import { passedScan } from '../policy/history.ts';
import { mergeIsDue } from '../policy/merging.ts';
import { historyScan } from './history-scan.ts';
import { type OperationResult, operation } from './operation.ts';

type Stages = { scan: null; land: OperationResult; catchUp: OperationResult };

/** Lands the head on its base, one run of a repository at a time. A run that cannot land leaves the queue to catch up. */
export const mergeQueue = flow<null, Stages, null>('mergeQueue', {
  start(c: FlowContext): FlowMove<Stages, null> {
    const { baseRef } = c.run;
    if (!mayDeliver(c) || !mergeIsDue(c.run) || c.run.settings.deliver === 'pull_request') return done(null);
    c.enter('deliver');
    if (baseRef === null)
      return ask(
        question(
          'delivery_failed',
          'The run did not start from a branch, so there is none to merge into. Merge its branch by hand.',
        ),
      );
    const joins = c.run.merge.queuedAt === null;
    if (joins) c.emit({ type: 'merge_queued' });
    const behind = behindInMergeQueue(c, joins);
    if (behind) return hold(behind);
    if (!passedScan(c.run)) return to('scan', historyScan(null));
    return to('land', operation({ kind: 'merge', into: baseRef }));
  },
  after: {
    scan: () => done(null),
    land(_, outcome) {
      if (outcome.kind !== 'merge' || outcome.status === 'merged') return done(null);
      if (outcome.status === 'refused') return ask(question('delivery_failed', outcome.message));
      return to('catchUp', operation({ kind: 'sync', commit: outcome.baseTip, movesBase: true }));
    },
    catchUp: () => done(null),
  },
});

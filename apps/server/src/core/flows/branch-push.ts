import { ask, done, type FlowMove, flow, question, to } from '../decision/flow.ts';
import { mayPush } from '../policy/history.ts';
import { type OperationResult, operation } from './operation.ts';
import { pushGuards } from './push-guards.ts';

type Stages = { guards: null; push: OperationResult };

/** Pushes the head to the run's branch on the repository's remote. */
export const branchPush = flow<null, Stages, null>('branchPush', {
  start(c): FlowMove<Stages, null> {
    c.enter('deliver');
    return mayPush(c.run) ? to('push', operation({ kind: 'push' })) : to('guards', pushGuards(null));
  },
  after: {
    guards: () => done(null),
    push(_, outcome) {
      if (outcome.kind !== 'push' || outcome.failure === null) return done(null);
      return ask(question('delivery_failed', `${outcome.failure}\nNothing is lost; resume to try again.`));
    },
  },
});

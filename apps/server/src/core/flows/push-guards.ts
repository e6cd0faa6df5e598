import { describeRefusedHosts, plural } from '@countersign/shared/wording';
import { ask, done, type FlowContext, type FlowMove, flow, question, to } from '../decision/flow.ts';
import { firstFailure } from '../policy/checks.ts';
import { assignDeliveryFix, deliveryFixesLeft } from '../policy/delivery-fixes.ts';
import { mayDeliver } from '../policy/dependencies.ts';
import { passedScan, refusedPush } from '../policy/history.ts';
import { curesFor, isPushRefusalLasting } from '../policy/hook-refusals.ts';
import { historyScan } from './history-scan.ts';
import { type OperationResult, operation } from './operation.ts';

type Stages = { scan: null; prePush: OperationResult };
type Next = FlowMove<Stages, null>;

/** Takes the head through the next of what precedes a push: the history's scan, then the repository's pre-push hook. */
export const pushGuards = flow<null, Stages, null>('pushGuards', {
  start: ({ run }): Next =>
    passedScan(run) ? to('prePush', operation({ kind: 'pre_push' })) : to('scan', historyScan(null)),
  after: { scan: () => done(null), prePush: afterPrePush },
});

function afterPrePush(c: FlowContext, outcome: OperationResult): Next {
  const failure = outcome.kind === 'verify' ? firstFailure(outcome.checks) : undefined;
  if (!failure || !mayDeliver(c)) return done(null);
  const stop = (why: string): Next =>
    ask(question('delivery_failed', `${why} Nothing was pushed. Mend the cause, then resume.`, failure.output));
  if (failure.refusedHosts) return stop(`\`${failure.command}\` failed. ${describeRefusedHosts(failure.refusedHosts)}`);
  if (failure.status === 'error') return stop("The repository's pre-push hook could not run to its end.");
  const problem = "The repository's pre-push hook refuses the branch";
  if (isPushRefusalLasting(c.run, failure.output))
    return stop(`${problem}, and a fix has not helped. ${curesFor(c.run, failure.output, { ofMessage: false })}`);
  if (!refusedPush(c.run)?.replaces) return stop(`${problem}, which holds commits that Countersign will not rewrite.`);
  if (deliveryFixesLeft(c.run) <= 0) return stop(`${problem} after ${plural(c.run.forge.ciFixes, 'fix attempt')}.`);
  assignDeliveryFix(c, 'push', problem);
  return done(null);
}

import { plural } from '@countersign/shared/wording';
import { done, type FlowContext, type FlowMove, flow, hold, question, to } from '../decision/flow.ts';
import type { PullRequestReport } from '../model/results.ts';
import type { ForgeAction } from '../model/steps.ts';
import { assignDeliveryFix, deliveryFixesLeft } from '../policy/delivery-fixes.ts';
import { mayDeliver } from '../policy/dependencies.ts';
import { mayPush } from '../policy/history.ts';
import { requestRevision } from '../policy/revisions.ts';
import { foreignHead, forge, mustReadPullRequest } from './forge.ts';
import { pushGuards } from './push-guards.ts';
import { ready } from './ready.ts';

type Stages = { exchange: null; guards: null };
type Next = FlowMove<Stages, null>;

/** Publishes the head, then answers what the forge says about it. It ends whenever the run must look at its facts again. */
export const pullRequest = flow<null, Stages, null>('pullRequest', {
  start: next,
  after: { exchange: () => done(null), guards: () => done(null) },
});

function exchange(c: FlowContext, action: ForgeAction): Next {
  c.enter('deliver');
  return to('exchange', forge(action));
}

function next(c: FlowContext): Next {
  const { run } = c;
  const pull = run.forge.pullRequest;
  if (run.settings.deliver !== 'pull_request' || !mayDeliver(c)) return done(null);
  if (foreignHead(run) !== null) return exchange(c, 'inspect');
  if (!pull || run.forge.published !== run.head) return publish(c);

  const requests = pull.changeRequests.filter(({ id }) => !run.forge.answeredRequests.includes(id));
  if (requests.length > 0) return rework(c, requests);
  const waived = run.forge.ciWaivedAt === run.head;
  const ci = pull.head === run.head ? pull.ci : 'pending';
  if (ci === 'failed' && !waived) return fix(c, pull);
  if (ci === 'pending' && !waived) return awaitChecks(c, pull);
  if (run.merge.requested === run.head) return exchange(c, mustReadPullRequest(run) ? 'inspect' : 'merge');
  return ready(c);
}

function publish(c: FlowContext): Next {
  c.enter('deliver');
  return mayPush(c.run) ? exchange(c, 'publish') : to('guards', pushGuards(null));
}

function awaitChecks(c: FlowContext, { number }: PullRequestReport): Next {
  c.enter('deliver');
  return hold({
    state: 'waiting',
    reason: 'forge_checks',
    detail: `Waiting for the checks of pull request #${number}.`,
  });
}

function rework(c: FlowContext, requests: PullRequestReport['changeRequests']): Next {
  c.emit({ type: 'change_requests_taken', ids: requests.map(({ id }) => id) });
  requestRevision(c, requests);
  return done(null);
}

function fix(c: FlowContext, { number, ciOutput }: PullRequestReport): Next {
  const problem = `The checks of pull request #${number} fail`;
  const tried = plural(c.run.forge.ciFixes, 'fix attempt');
  if (deliveryFixesLeft(c.run) <= 0) return hold(question('checks_failing', `${problem} after ${tried}.`, ciOutput));
  assignDeliveryFix(c, 'ci', problem);
  return done(null);
}

import { plural } from '@countersign/shared/wording';
import { ask, done, type FlowContext, type FlowMove, flow, hold, question, to } from '../decision/flow.ts';
import type { PullRequestReport } from '../model/results.ts';
import type { ForgeAction } from '../model/steps.ts';
import { assign } from '../policy/assignments.ts';
import { firstFailure } from '../policy/checks.ts';
import { mayDeliver } from '../policy/dependencies.ts';
import { escalate } from '../policy/escalation.ts';
import { passedPrePush, passedScan, refusedPush } from '../policy/history.ts';
import { requestRevision } from '../policy/revisions.ts';
import { fixLimit } from '../policy/rounds.ts';
import { foreignHead, forge, mustReadPullRequest } from './forge.ts';
import { historyScan } from './history-scan.ts';
import { type OperationResult, operation } from './operation.ts';
import { ready } from './ready.ts';

type Stages = { exchange: null; scan: null; prePush: OperationResult };
type Next = FlowMove<Stages, null>;

/** Publishes the head, then answers what the forge says about it. It ends whenever the run must look at its facts again. */
export const pullRequest = flow<null, Stages, null>('pullRequest', {
  start: next,
  after: { exchange: () => done(null), scan: () => done(null), prePush: afterPrePush },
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
  if (!passedScan(c.run)) return to('scan', historyScan(null));
  return passedPrePush(c.run) ? exchange(c, 'publish') : to('prePush', operation({ kind: 'pre_push' }));
}

function afterPrePush(c: FlowContext, outcome: OperationResult): Next {
  const failure = outcome.kind === 'verify' ? firstFailure(outcome.checks) : undefined;
  if (!failure || !mayDeliver(c)) return done(null);
  const stop = (why: string): Next =>
    ask(question('delivery_failed', `${why} Nothing was pushed. Mend the cause, then resume.`, failure.output));
  if (failure.status === 'error') return stop("The repository's pre-push hook could not run to its end.");
  const problem = "The repository's pre-push hook refuses the branch";
  if (!refusedPush(c.run)?.replaces) return stop(`${problem}, which holds commits that Countersign will not rewrite.`);
  if (fixesLeft(c) <= 0) return stop(`${problem} after ${plural(c.run.forge.ciFixes, 'fix attempt')}.`);
  return assignFix(c, 'push', problem);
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

const fixesLeft = ({ run }: FlowContext): number => fixLimit(run) - run.forge.ciFixes;

function fix(c: FlowContext, { number, ciOutput }: PullRequestReport): Next {
  const problem = `The checks of pull request #${number} fail`;
  if (fixesLeft(c) > 0) return assignFix(c, 'ci', problem);
  return hold(question('checks_failing', `${problem} after ${plural(c.run.forge.ciFixes, 'fix attempt')}.`, ciOutput));
}

function assignFix(c: FlowContext, cause: 'ci' | 'push', problem: string): Next {
  c.emit({ type: 'retry_noted', retry: { category: 'checks_failed', task: null, detail: `${problem}.` } });
  assign(c, { role: 'fix', cause, escalated: fixesLeft(c) === 1 && escalate(c, 'This is the last fix attempt') });
  return done(null);
}

import { clip, oneLine, plural } from '@countersign/shared/wording';
import { ask, done, type FlowContext, type FlowMove, flow, hold, question, to } from '../decision/flow.ts';
import type { PullRequestReport } from '../model/results.ts';
import type { ForgeAction } from '../model/steps.ts';
import { isoTime } from '../model/world.ts';
import { assignDeliveryFix, deliveryFixesLeft } from '../policy/delivery-fixes.ts';
import { mayDeliver } from '../policy/dependencies.ts';
import { forgeTriesOf } from '../policy/forge-trouble.ts';
import { mayPush } from '../policy/history.ts';
import { pullRequestMergeIsDue } from '../policy/merging.ts';
import { pullRequestAhead } from '../policy/pull-request-turns.ts';
import { requestRevision } from '../policy/revisions.ts';
import { foreignHead, forge, mustReadPullRequest } from './forge.ts';
import { type OperationResult, operation } from './operation.ts';
import { pushGuards } from './push-guards.ts';
import { ready } from './ready.ts';

/** GitHub can go on calling a pull request blocked that it would merge. */
const BLOCKED_RETRY_MS = 3_600_000;

type Stages = { exchange: null; guards: null; catchUp: OperationResult };
type Next = FlowMove<Stages, null>;

/** Publishes the head, then answers what the forge says about it. It ends whenever the run must look at its facts again. */
export const pullRequest = flow<null, Stages, null>('pullRequest', {
  start: next,
  after: { exchange: () => done(null), guards: () => done(null), catchUp: () => done(null) },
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
  if (pull.mergeState === 'queued') return wait(c, `Pull request #${pull.number} is in GitHub's merge queue.`);
  if (pull.conflictsWith && pull.head === run.head) return catchUp(c, pull.conflictsWith);
  const waived = run.forge.ciWaivedAt === run.head;
  const ci = pull.head === run.head ? pull.ci : 'pending';
  if (ci === 'failed' && !waived) return fix(c, pull);
  if (ci === 'pending' && !waived) return awaitChecks(c, pull);
  return pullRequestMergeIsDue(run) ? merge(c, pull) : ready(c);
}

function publish(c: FlowContext): Next {
  c.enter('deliver');
  return mayPush(c.run) ? exchange(c, 'publish') : to('guards', pushGuards(null));
}

function wait(c: FlowContext, detail: string, until?: number): Next {
  c.enter('deliver');
  return hold({ state: 'waiting', reason: 'forge_checks', detail, ...(until && { until: isoTime(until) }) });
}

/** Merges the base in, as the merge queue does. A writer resolves the conflict, and the new head is checked and reviewed. */
function catchUp(c: FlowContext, baseTip: string): Next {
  const ahead = pullRequestAhead(c)?.forge.pullRequest;
  if (ahead)
    return wait(
      c,
      `It conflicts with its base, and waits for pull request #${ahead.number}, which touches the same files.`,
    );
  // The one that it waited for has moved the base again.
  const hasWaited = c.held !== null && c.run.merge.requested !== null;
  if (hasWaited || mustReadPullRequest(c.run)) return exchange(c, 'inspect');
  c.enter('deliver');
  return to('catchUp', operation({ kind: 'sync', commit: baseTip, movesBase: true }));
}

function awaitChecks(c: FlowContext, { number, missingChecks }: PullRequestReport): Next {
  const checks = `the checks of pull request #${number}`;
  if (!missingChecks) return wait(c, `Waiting for ${checks}.`);
  const missing = `There is no result from: ${clip(oneLine(missingChecks.names.join(', ')), 500)}.`;
  if (!missingChecks.overdue) return wait(c, `Waiting for ${checks}. ${missing}`);
  c.enter('deliver');
  const cure = 'Start or approve them on GitHub and the run goes on by itself, or clear the head and waive its checks.';
  return hold(question('delivery_failed', `The checks of pull request #${number} are overdue. ${missing} ${cure}`));
}

function merge(c: FlowContext, { number, mergeState }: PullRequestReport): Next {
  const last = forgeTriesOf(c.run, 'merge').findLast(({ head }) => head === c.run.head);
  const then = last?.pullRequest?.mergeState;
  if (then === 'queued') {
    const detail = `Pull request #${number} has left GitHub's merge queue without being merged; its page says why. Resume to queue it again.`;
    return ask(question('delivery_failed', detail));
  }
  if (last && then === 'blocked' && mergeState === 'blocked' && c.world.now < last.endedAt + BLOCKED_RETRY_MS)
    return wait(
      c,
      `${last.failure} It is merged once it meets the repository's rules.`,
      last.endedAt + BLOCKED_RETRY_MS,
    );
  return exchange(c, mustReadPullRequest(c.run) ? 'inspect' : 'merge');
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

import type { Run, RunSummary } from '../views/run.ts';
import type { Action } from '../vocabulary.ts';
import { formatTimes, lowerFirst } from './format.ts';
import { ACTION_LABELS, BUDGET_LABELS, REASON_LABELS, STAGE_LABELS, STATE_LABELS } from './labels.ts';
import { basisLabel } from './review.ts';

/** What is going on with a run, in a few words. `detail` holds the server's fuller sentence. */
export function runHeadline(run: RunSummary): string {
  if (run.stopping) return 'Stopping';
  if (run.takenBack) return `No longer on ${run.baseRef}`;
  if (run.takenOverBy !== null && run.state === 'paused') return `Taken over by ${run.takenOverBy}`;
  if (run.reason === 'review_ceiling' && run.rounds.used > 0)
    return `Reviewer asked for changes ${formatTimes(run.rounds.used)}${run.ruling === 'rejected' ? ', and an adjudicator agreed' : ''}`;
  if (run.reason === 'budget' && run.budgetHit)
    return `Reached its limit for ${lowerFirst(BUDGET_LABELS[run.budgetHit])}`;
  if (run.noSandbox) return 'No sandbox works';
  if (run.reason) return REASON_LABELS[run.reason];
  if (run.state === 'running') return STAGE_LABELS[run.stage];
  if (run.state === 'ready' && run.basis) return basisLabel(run.basis, run);
  return STATE_LABELS[run.state];
}

/** Whether the evidence for a question is an agent's own words, as opposed to a program's output. */
export const quotesAgent = (reason: Run['reason']): boolean =>
  reason === 'agent_blocked' || reason === 'no_change' || reason === 'revision_unchanged' || reason === 'actions_open';

/** What an action is called for this run: a revision that answers the agent's question is an answer. */
export function actionLabel(action: Action, run: RunSummary): string {
  return action === 'revise' && run.reason === 'agent_blocked' ? 'Answer' : ACTION_LABELS[action];
}

/** Why a ready run is not on its base. */
export function whyNotLanded({ state, mergeObstacle, pullRequest, pushed, baseRef, settings }: Run): string | null {
  if (state !== 'ready') return null;
  if (mergeObstacle) return `It waits for an operator to merge it, because ${mergeObstacle}.`;
  if (settings.deliver === 'pull_request' && pullRequest)
    return `Pull request #${pullRequest.number} waits for someone to merge it.`;
  if (settings.deliver === 'push' && pushed)
    return `Its branch is pushed to ${pushed.remote}, and waits for someone to merge it.`;
  if (baseRef === null) return 'It did not start from a branch, so its own branch must be merged by hand.';
  return `It is delivered as a branch, and reaches ${baseRef} when someone merges it.`;
}

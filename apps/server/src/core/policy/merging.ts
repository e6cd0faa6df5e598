import { isAdjudicator, shortHash } from '@countersign/shared/wording';
import type { RunRecord } from '../model/run.ts';
import { isAgentStep } from '../model/steps.ts';
import { commandsAtHead, uncheckedChange } from './checks.ts';
import { clearedBy, clearedByOperator } from './gate.ts';
import { isBlocking, lensesOf } from './rounds.ts';
import { waivedFindings, waiverOf } from './waivers.ts';

const reviewOmittedSource = (run: RunRecord): boolean =>
  run.steps
    .filter(isAgentStep)
    .some(
      ({ order, omitted }) =>
        omitted === 'source' && order.role === 'review' && order.task === null && order.subject === run.head,
    );

/** Why this head may not land with nobody looking. */
export function unattendedObstacle(run: RunRecord): string | null {
  const allowed = run.settings.mergeUnattended;
  if (commandsAtHead(run).length === 0 && !allowed.includes('unverified')) return 'it has no checks';
  return (allowed.includes('unverified') ? null : uncheckedChange(run)) ?? reviewObstacle(run);
}

/** Why this head's review is not enough to land unattended. A run that comes after it inherits the obstacle, since its own review leaves this work out. */
export function reviewObstacle(run: RunRecord): string | null {
  const allowed = run.settings.mergeUnattended;
  if (run.merge.inheritedObstacle !== null) return run.merge.inheritedObstacle;
  if (clearedByOperator(run)) return null;
  if (lensesOf(run).length === 0 && !allowed.includes('unreviewed')) return 'nobody reviewed it';
  if (reviewOmittedSource(run) && !allowed.includes('truncated')) return 'its review was not shown all of its code';
  if (allowed.includes('adjudicated')) return null;
  if (clearedBy(run) === 'adjudicator') return 'only an adjudicator cleared it';
  // Reviewers were told to pass over these, so their approval leaves them out.
  const dismissed = waivedFindings(run).filter(
    (finding) =>
      finding.lens !== 'plan' && isBlocking(run, finding) && isAdjudicator(waiverOf(run, finding.id)?.by ?? ''),
  );
  return dismissed.length > 0 ? `only an adjudicator dismissed ${dismissed.map(({ id }) => id).join(', ')}` : null;
}

/** An operator's merge names one head. A head made on the way to the base lands only as an unattended one would. */
export function mergeIsDue(run: RunRecord): boolean {
  if (run.merge.requested === run.head) return true;
  return (run.settings.deliver === 'merge' || run.merge.requested !== null) && unattendedObstacle(run) === null;
}

/** Since the head that an operator asked to merge, the base has been merged in, and nobody else's push. */
function hasOnlyCaughtUp({ steps, merge }: RunRecord): boolean {
  const since = steps.findIndex(({ head }) => head === merge.requested);
  const syncs = steps
    .slice(since < 0 ? steps.length : since)
    .flatMap(({ order }) => (order.kind === 'sync' ? order : []));
  return syncs.length > 0 && syncs.every(({ movesBase }) => movesBase);
}

/** As in the merge queue, the request outlasts a conflict with the base. */
export const pullRequestMergeIsDue = (run: RunRecord): boolean =>
  run.merge.requested === run.head || (hasOnlyCaughtUp(run) && unattendedObstacle(run) === null);

/** Why a ready head is not landing, although its settings or an operator asked for a landing. */
export function mergeObstacle(run: RunRecord): string | null {
  const { deliver } = run.settings;
  const { requested } = run.merge;
  if (requested === null) return deliver === 'merge' ? unattendedObstacle(run) : null;
  if (requested === run.head) return null;
  const moved = `the merge was asked for at ${shortHash(requested)}`;
  if (deliver === 'pull_request' && !hasOnlyCaughtUp(run)) return `${moved}, and the head has moved since`;
  const obstacle = unattendedObstacle(run);
  return obstacle && `${moved}, the head has moved since, and ${obstacle}`;
}

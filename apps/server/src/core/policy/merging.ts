import { shortHash } from '@countersign/shared/wording';
import type { RunRecord } from '../model/run.ts';
import { unattendedObstacle } from './flags/index.ts';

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

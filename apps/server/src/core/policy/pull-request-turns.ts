// Pull requests that are to be merged take turns at conflicts, so that each resolves against what it will land on.
import type { Recorder } from '../decision/flow.ts';
import { type RunRecord, sameRepository } from '../model/run.ts';
import { isUnderWay, sharesFiles } from './merge-order.ts';
import { pullRequestMergeIsDue } from './merging.ts';

/** One that waits for a person, an agent's limit or a rule of the repository holds up nobody. */
function mergesByItself(run: RunRecord): boolean {
  const { operator, flow, forge } = run;
  const isBlocked = forge.pullRequest?.mergeState === 'blocked' && forge.pullRequest.ci !== 'pending';
  const awaitsForge = operator.control === 'active' && flow.announced.reason === 'forge_checks' && !isBlocked;
  // The flags of a new head are not known before it has been checked and reviewed.
  return isUnderWay(run) ? run.merge.requested !== null : awaitsForge && pullRequestMergeIsDue(run);
}

/** The pull request whose merge would make this one conflict again. The lowest number goes first. */
export function pullRequestAhead({ run, world }: Pick<Recorder, 'run' | 'world'>): RunRecord | undefined {
  if (run.merge.requested === null) return undefined;
  const numberOf = ({ forge }: RunRecord): number => forge.pullRequest?.number ?? 0;
  return world
    .openPullRequests()
    .filter((other) => sameRepository(other, run) && numberOf(other) < numberOf(run))
    .find((other) => mergesByItself(other) && sharesFiles(run, other));
}

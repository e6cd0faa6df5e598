// A run whose change someone has put on its base branch without the merge queue.
import { shortHash } from '@countersign/shared/wording';
import type { Recorder } from '../decision/flow.ts';
import { currentPiece, isPlanning } from '../model/pieces.ts';
import type { ForgottenLanding, HeadFindings } from '../model/results.ts';
import type { RunRecord } from '../model/run.ts';
import { statusOf } from '../model/status.ts';
import { isOpen } from '../model/steps.ts';
import { heldWork } from '../policy/dependencies.ts';
import { isWithPerson, passesGate } from '../policy/gate.ts';
import { isRevisionUnmet } from '../policy/revisions.ts';
import { endRun, obstacleIfEnded } from './handler.ts';

/** A head of the run that it has no record of. */
type UnknownHead = Pick<HeadFindings, 'newBase'> & { head: string };

export interface FoundOnBase {
  head: string;
  /** The first commit of the base branch that holds the head's change. */
  commit: string;
  /** Such as `origin/main`, if the local branch lacks it. */
  remoteBranch: string | null;
  /** What landed, if that is not `head` but what a person has made of it on the run's branch. */
  edited?: UnknownHead;
}

/** It rests with a change of its own. One that still owes writing is not ended by the landing of its first part. */
export function mayLandByHand(run: RunRecord): boolean {
  const { work, merge, forge, settings } = run;
  const isAtRest =
    ['ready', 'needs_operator', 'paused', 'stopped'].includes(statusOf(run).state) &&
    merge.landingBy === null &&
    !isWithPerson(run) &&
    !run.steps.some(isOpen);
  const owesWriting = work.assignment !== null || isRevisionUnmet(run) || isPlanning(run) || currentPiece(run);
  // Only the forge says what has become of a pull request.
  const isOnForge = settings.deliver === 'pull_request' || forge.pullRequest?.state === 'open';
  return isAtRest && work.written && work.differsFromBase && !owesWriting && !isOnForge;
}

function adopt(c: Recorder, { head, newBase }: UnknownHead): void {
  c.emit({ type: 'head_moved', head });
  if (newBase) c.emit({ type: 'base_followed', ...newBase });
}

/** By its log, which is a backup's, the run is at the head `from`. It has since gone on, and landed. */
export function recordForgottenLanding(c: Recorder, from: string, landed: ForgottenLanding): void {
  if (c.run.head !== from || c.run.merge.landingBy !== null || obstacleIfEnded(c.run) !== null) return;
  const { commit } = landed;
  adopt(c, landed);
  c.emit({ type: 'landed_by_hand', commit, hadPassed: false });
  c.emit({ type: 'landed', commit, isOnlyUpstream: false });
  const place = `Its work was found on ${c.run.baseRef}, at ${shortHash(commit)}.`;
  endRun(c, 'merged', `${place} The database has no record of that work, as after a backup is restored.`);
}

function endAsFound(c: Recorder, { commit, remoteBranch }: FoundOnBase): void {
  const hadPassed = passesGate(c.run);
  c.emit({ type: 'landed_by_hand', commit, hadPassed });
  c.emit({ type: 'landed', commit, isOnlyUpstream: remoteBranch !== null });
  const place = `Its change was found on ${remoteBranch ?? c.run.baseRef}, at ${shortHash(commit)}.`;
  endRun(c, 'merged', hadPassed ? place : `${place} It had not passed its checks and review.`);
}

/** The runs whose heads it holds have landed with it, even where it has rewritten their lines. */
export function recordFoundOnBase(c: Recorder, found: FoundOnBase): void {
  if (c.run.head !== found.head || !mayLandByHand(c.run)) return;
  if (found.edited) adopt(c, found.edited);
  for (const { dependency, head } of heldWork(c))
    if (dependency.head === head && dependency.baseRef === c.run.baseRef && mayLandByHand(dependency))
      c.tell(dependency.id, (earlier) => endAsFound(earlier, found));
  endAsFound(c, found);
}

// A merged run whose change a person has taken off its base branch again. It stays merged, so nothing lands it again.
import { shortHash } from '@countersign/shared/wording';
import type { Recorder } from '../decision/flow.ts';
import type { LandingFate } from '../model/merge-queue.ts';
import type { RunRecord } from '../model/run.ts';
import { liveSteps } from '../model/status.ts';
import { isTakenBack } from '../policy/dependencies.ts';
import { restart } from './handler.ts';

/** Null for a run that has put no change on a branch. */
export function landingFateOf({ operator, merge, work }: RunRecord): LandingFate | null {
  const { landedAs, takenBack } = merge;
  if (operator.control !== 'merged' || landedAs === null || !work.differsFromBase) return null;
  return { landedAs, takenBack: takenBack && { revertedBy: takenBack.revertedBy } };
}

export const isSameFate = (a: LandingFate, b: LandingFate | null): boolean =>
  a.landedAs === b?.landedAs && a.takenBack?.revertedBy === b.takenBack?.revertedBy;

function describeFate({ id, baseRef, head, merge }: RunRecord, { landedAs, takenBack }: LandingFate): string {
  if (takenBack === null) {
    const unpassed = merge.landedUnpassed ? ' It had not passed its checks and review.' : '';
    return `Its change is ${merge.takenBack ? 'back' : 'now'} on ${baseRef}, at ${shortHash(landedAs)}.${unpassed}`;
  }
  const [cause, cure] = takenBack.revertedBy
    ? [`${shortHash(takenBack.revertedBy)} reverted it`, 'revert that commit']
    : ['the branch was reset or rewritten', `merge ${shortHash(head)} yourself`];
  return `Its change is no longer on ${baseRef}: it landed as ${shortHash(landedAs)}, and then ${cause}. To have it back, ${cure}, or start the task again with \`countersign rerun ${id}\`.`;
}

/** `was` is the fate from which the look began. If another look has changed that meanwhile, this one is out of date. */
export function recordLandingFate(c: Recorder, was: LandingFate, fate: LandingFate): void {
  if (!isSameFate(was, landingFateOf(c.run))) return;
  const detail = describeFate(c.run, fate);
  c.emit({ type: 'landing_fate_changed', ...fate });
  c.emit({ type: 'control_changed', control: 'merged', detail });
}

/** A run that was about to start from a base for the work that had landed there asks first, once that work is gone. */
export function callOffStart(c: Recorder): void {
  const [step] = liveSteps(c.run);
  if (step?.order.kind !== 'prepare' || step.cancelled) return;
  const { landed } = step.order;
  if (!landed) return;
  // What an earlier step took in may be in the worktree, and the run goes on holding it.
  const isNew = (head: string): boolean => c.run.merge.included.filter((each) => each === head).length === 1;
  const gone = c.run.after.map(c.world.run).filter((run) => isTakenBack(run) && landed.includes(run.head));
  for (const { head } of gone) if (isNew(head)) c.emit({ type: 'dependency_left_out', head });
  if (gone.length > 0) restart(c);
}

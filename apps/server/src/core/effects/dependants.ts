// What an action does to the runs that come after its own.

import type { Statement } from '@countersign/shared';
import type { RunRecord } from '../model/run.ts';
import { statusOf } from '../model/status.ts';
import { holdsWorkOf, isFinished, withdrawnWork } from '../policy/dependencies.ts';
import { mergeIsDue } from '../policy/merging.ts';
import { dependingOn } from '../scheduling/scheduler.ts';
import { type Change, titlesOf } from './change.ts';

/** Each text completes a sentence that begins with "It" or "Each". */
const FATES = {
  cannotLand: { warns: true, text: 'holds its work, and so cannot land' },
  awaitsMending: { warns: true, text: 'holds its work, and waits for that to be mended' },
  awaitsResuming: { warns: true, text: 'holds its work, and cannot land until this run is resumed' },
  asks: { warns: true, text: 'will ask whether to go on without its work' },
  waitsForEver: { warns: true, text: 'keeps waiting, since an archived run does not finish' },
  landsNext: { warns: true, text: 'waits only for this work, and then lands by itself' },
  waitsAgain: { warns: false, text: 'goes back to waiting for it' },
  starts: { warns: false, text: 'can now start' },
  keepsWork: { warns: false, text: 'keeps its work, and can still land it' },
  unaffected: { warns: false, text: 'stays as it is' },
};

function waitsOnlyFor(later: RunRecord, { id }: RunRecord): boolean {
  const flaggedWork = later.merge.flaggedWork.filter((held) => held.id !== id);
  const isAtRest = statusOf(later).state === 'ready' && !later.operator.archived;
  return isAtRest && !mergeIsDue(later) && mergeIsDue({ ...later, merge: { ...later.merge, flaggedWork } });
}

function fateOf({ action, after, worldBefore, worldAfter }: Change, later: RunRecord): keyof typeof FATES | null {
  const earlier = worldBefore.run(later.id);
  const withdrawn = withdrawnWork({ run: later, world: worldAfter })?.is;
  if (withdrawn !== withdrawnWork({ run: earlier, world: worldBefore })?.is) {
    if (withdrawn === 'rejected') return 'cannotLand';
    if (withdrawn === 'halted') return 'awaitsResuming';
    if (withdrawn === 'being_mended') return 'awaitsMending';
  }
  const [was, is] = [statusOf(earlier).reason, statusOf(later).reason];
  if (is !== was && is === 'dependency_failed') return 'asks';
  if (is !== was && is === 'dependency') return 'waitsAgain';
  if (is !== was && (was === 'dependency' || was === 'dependency_failed')) return 'starts';
  if (action === 'merge' && waitsOnlyFor(later, after)) return 'landsNext';
  if (action !== 'archive' && action !== 'reject') return null;
  if (action === 'archive' && is === 'dependency' && !isFinished(after)) return 'waitsForEver';
  return statusOf(after).state === 'ready' && holdsWorkOf(later, after) ? 'keepsWork' : 'unaffected';
}

export function describeDependants(change: Change): Statement[] {
  const fates = dependingOn(change.worldAfter, change.after).map((run) => ({ run, fate: fateOf(change, run) }));
  return Object.entries(FATES).flatMap(([name, { warns, text }]) => {
    const runs = fates.filter(({ fate }) => fate === name).map(({ run }) => run);
    if (runs.length === 0) return [];
    const subject = runs.length > 1 ? 'come after this run. Each' : 'comes after this run. It';
    return { warns, text: `${titlesOf(runs)} ${subject} ${text}.` };
  });
}

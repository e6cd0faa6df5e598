import type { Basis } from '@countersign/shared';
import { shortHash } from '@countersign/shared/wording';
import { type Halt, hold, type Recorder } from '../decision/flow.ts';
import { basisOf } from '../policy/gate.ts';
import { unattendedObstacle } from '../policy/merging.ts';

const READY: Record<Basis, string> = {
  approved: 'was approved in review',
  cleared: 'was cleared on the record',
  unreviewed: 'is done, with review switched off',
};

export function ready(c: Recorder): Halt {
  const { run } = c;
  c.enter('done');
  const obstacle = run.settings.deliver === 'merge' ? unattendedObstacle(run) : null;
  const waiting = obstacle ? ` It waits for an operator to merge it, because ${obstacle}.` : '';
  return hold({ state: 'ready', detail: `Commit ${shortHash(run.head)} ${READY[basisOf(run)]}.${waiting}` });
}

import { basisLabel, lowerFirst, shortHash, waivedIds } from '@countersign/shared/wording';
import { type Halt, hold, type Recorder } from '../decision/flow.ts';
import type { RunRecord } from '../model/run.ts';
import { basisOf, clearedBy } from '../policy/gate.ts';
import { mergeObstacle } from '../policy/merging.ts';

function howItPassed(run: RunRecord): string {
  const basis = basisOf(run);
  if (basis === 'unreviewed') return 'is done, with review switched off';
  const how =
    basis === 'approved' ? 'approved in review' : lowerFirst(basisLabel(basis, { clearedBy: clearedBy(run) }));
  const waived = waivedIds(run.review);
  return `was ${how}${waived.length > 0 ? `, with ${waived.join(', ')} waived` : ''}`;
}

export function ready(c: Recorder): Halt {
  const { run } = c;
  c.enter('done');
  const obstacle = mergeObstacle(run);
  const waiting = obstacle ? ` It waits for an operator to merge it, because ${obstacle}.` : '';
  return hold({ state: 'ready', detail: `Commit ${shortHash(run.head)} ${howItPassed(run)}.${waiting}` });
}

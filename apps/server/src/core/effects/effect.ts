import type { ActionPreview, Effect } from '@countersign/shared';
import { summaryOf } from '../views/summary.ts';
import type { Change } from './change.ts';
import { describeDependants } from './dependants.ts';
import { describeLanding } from './landing.ts';
import { describeOutcome } from './outcome.ts';
import { acceptedFindings, describeOverruling } from './overruling.ts';
import { describeRecord } from './recorded.ts';

/** An action in sentences. They are read off the difference that it makes, so a new action needs none of its own. */
export const effectOf = (change: Change): Effect =>
  [describeRecord, describeOverruling, describeOutcome, describeLanding, describeDependants].flatMap((describe) =>
    describe(change),
  );

export const previewOf = (change: Change): ActionPreview => ({
  id: change.before.id,
  refusal: null,
  effect: effectOf(change),
  acceptedFindings: acceptedFindings(change),
  after: summaryOf(change.after),
});

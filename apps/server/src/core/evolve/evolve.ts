import { produce } from 'immer';
import type { StampedEvent } from '../model/events.ts';
import type { RunRecord } from '../model/run.ts';
import { beginRun } from './begin.ts';
import type { Changes } from './changes.ts';
import { CLOCK_CHANGES } from './clock.ts';
import { DELIVERY_CHANGES } from './delivery.ts';
import { FLOW_CHANGES } from './flow.ts';
import { MERGE_QUEUE_CHANGES } from './merge-queue.ts';
import { OPERATOR_CHANGES } from './operator.ts';
import { PLAN_CHANGES } from './plan.ts';
import { REVIEW_CHANGES } from './review.ts';
import { STEP_CHANGES } from './steps.ts';
import { WORK_CHANGES } from './work.ts';

/** There is no policy here, so a log replays the same under every later version. */
const CHANGES: Changes = {
  ...FLOW_CHANGES,
  ...STEP_CHANGES,
  ...WORK_CHANGES,
  ...PLAN_CHANGES,
  ...REVIEW_CHANGES,
  ...DELIVERY_CHANGES,
  ...MERGE_QUEUE_CHANGES,
  ...OPERATOR_CHANGES,
  ...CLOCK_CHANGES,
};

function apply(run: RunRecord, event: StampedEvent): void {
  const change = CHANGES[event.type] as ((run: RunRecord, event: StampedEvent) => void) | undefined;
  change?.(run, event);
  run.version += 1;
  // A change of the clock is nothing that the run did.
  if (event.type !== 'clock_set') run.updatedAt = event.at;
}

/** The run after these events. The one that is given stays as it was. */
export const evolve = (run: RunRecord, events: StampedEvent[]): RunRecord =>
  produce(run, (draft) => {
    for (const event of events) apply(draft, event);
  });

export function replay([first, ...rest]: StampedEvent[]): RunRecord {
  if (first?.type !== 'run_submitted') throw new Error("A run's log must begin with its submission.");
  return evolve(beginRun(first), rest);
}

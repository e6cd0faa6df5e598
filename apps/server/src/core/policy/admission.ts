import { formatUsd } from '@countersign/shared/wording';
import type { Recorder } from '../engine/flow.ts';
import type { Standstill } from '../model/position.ts';

/** Why no step may start now, if there is a reason. */
export function withheld({ run, world }: Recorder): Standstill | null {
  const detail = run.control === 'active' ? world.blockedBy : `The run is ${run.control}.`;
  return detail === null ? null : { state: 'queued', detail };
}

export function overDailyLimit({ world: { dailyLimit } }: Recorder): Standstill | null {
  if (!dailyLimit) return null;
  const detail = `The daily budget of ${formatUsd(dailyLimit.usd)} is spent. The run goes on by itself tomorrow.`;
  return { state: 'waiting', reason: 'daily_budget', detail, until: dailyLimit.until };
}

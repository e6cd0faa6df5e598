import { assumedCostNote, formatUsd } from '@countersign/shared/wording';
import type { Recorder } from '../decision/flow.ts';
import type { HoldReason } from '../model/position.ts';

/** Why no step may start now, if there is a reason. */
export function whyNoStepMayStart({ run, world }: Recorder): HoldReason | null {
  const detail = run.operator.control === 'active' ? world.blockedBy : `The run is ${run.operator.control}.`;
  return detail === null ? null : { state: 'queued', detail };
}

export function overDailyLimit({ world: { dailyLimit } }: Recorder): HoldReason | null {
  if (!dailyLimit) return null;
  const { usd, assumedUsd } = dailyLimit;
  const spent = assumedUsd > 0 ? 'counts as spent' : 'is spent';
  const detail =
    `The daily budget of ${formatUsd(usd)} ${spent}. The run goes on by itself tomorrow. ${assumedCostNote(assumedUsd)}`.trimEnd();
  return { state: 'waiting', reason: 'daily_budget', detail, until: dailyLimit.until };
}

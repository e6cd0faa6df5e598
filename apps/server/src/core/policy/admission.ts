import { assumedCostNote, describeNoSandbox, formatUsd, shellWord } from '@countersign/shared/wording';
import type { Recorder } from '../decision/flow.ts';
import type { HoldReason, Question } from '../model/position.ts';
import { awaitsMendedMachine } from './machine-faults.ts';

/** Why no step may start now, if there is a reason. */
export function whyNoStepMayStart(c: Recorder): HoldReason | null {
  const { control } = c.run.operator;
  if (control !== 'active') return { state: 'queued', detail: `The run is ${control}.` };
  // Nobody can act on the runs of a landing that was cut short, so it waits for no slot and for no end of a pause.
  const finishesLanding = c.run.merge.landingBy === c.run.id && !c.world.shuttingDown;
  const detail = finishesLanding ? null : c.world.blockedBy;
  return awaitsSandbox(c) ?? awaitsMendedMachine(c) ?? (detail === null ? null : { state: 'queued', detail });
}

/** A step that was refused for want of a sandbox is tried again once that has been mended or turned off. */
function awaitsSandbox({ run, world: { sandbox } }: Recorder): Question | null {
  const refusal = run.flow.noSandbox;
  if (!refusal || sandbox.usableSince >= Date.parse(refusal.triedAt)) return null;
  const noSandbox = { ...refusal.problem, mayTurnOff: sandbox.setting === 'auto' };
  return { state: 'needs_operator', reason: 'setup_failed', detail: describeNoSandbox(noSandbox), noSandbox };
}

export function overDailyLimit({ world: { dailyLimit } }: Recorder): HoldReason | null {
  if (!dailyLimit) return null;
  const { usd, assumedUsd } = dailyLimit;
  const spent = assumedUsd > 0 ? 'counts as spent' : 'is spent';
  const detail =
    `The daily budget of ${formatUsd(usd)} ${spent}. The run goes on by itself tomorrow. ${assumedCostNote(assumedUsd)}`.trimEnd();
  return { state: 'waiting', reason: 'daily_budget', detail, until: dailyLimit.until };
}

export function overBatchLimit({ run, world: { batchLimit } }: Recorder): HoldReason | null {
  if (!batchLimit) return null;
  const { usd, assumedUsd } = batchLimit;
  const spent = assumedUsd > 0 ? 'counts as spent' : 'is spent';
  const raise = `countersign batch ${shellWord(run.request.batch ?? '')} --usd …`;
  const detail = `The batch's limit of ${formatUsd(usd)} ${spent}. The run goes on once \`${raise}\` has raised it.`;
  return { state: 'waiting', reason: 'batch_budget', detail: `${detail} ${assumedCostNote(assumedUsd)}`.trimEnd() };
}

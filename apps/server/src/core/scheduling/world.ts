import { assumedUsdOf, NO_TELEMETRY } from '@countersign/shared';
import type { Command } from '../decision/decide.ts';
import type { RunRecord, Submission } from '../model/run.ts';
import { liveSteps } from '../model/status.ts';
import { isAgentStep } from '../model/steps.ts';
import { batchLimitOf } from '../model/streams.ts';
import { isoTime, type Spend, type World } from '../model/world.ts';
import { rounded } from '../policy/budget.ts';
import { countedInQueueOf } from './merge-line.ts';
import { whyNoSlot } from './slots.ts';
import type { Snapshot } from './snapshot.ts';

/** What one run is told of the others when it decides on a command, or on its own submission. */
export function worldOf(snapshot: Snapshot, run: Submission, command: Command | null): World {
  const { now, settings, shared, digest, matches, working } = snapshot;
  return {
    now,
    shared,
    digest,
    matches,
    roster: settings,
    mergeQueue: () => countedInQueueOf(snapshot, run),
    openPullRequests: () => snapshot.active.list('withOpenPullRequest'),
    busy: liveCallsByAgent(working.filter(({ id }) => id !== run.id)),
    blockedBy: whyNoSlot(snapshot, run, command?.type === 'offer_slot'),
    shuttingDown: snapshot.shuttingDown,
    dailyLimit: dailyLimitOf(snapshot, command),
    hasDailyLimit: settings.dailyUsd !== null,
    batchLimit: spentBatchLimit(snapshot, run, command),
    sandbox: snapshot.sandbox,
    run: snapshot.run,
  };
}

export function liveCallsByAgent(runs: RunRecord[]): Record<string, number> {
  const calls: Record<string, number> = Object.create(null);
  for (const { order } of runs.flatMap(liveSteps).filter(isAgentStep))
    calls[order.agent] = (calls[order.agent] ?? 0) + 1;
  return calls;
}

/** The limit, if it is reached. The cost of a call that ends with this very command is not yet in `spent`. */
function reached(usd: number, spent: Spend, command: Command | null): Spend | null {
  const result = command?.type === 'finish_step' ? command.result : null;
  const call = result?.kind === 'agent' ? result.telemetry : NO_TELEMETRY;
  const assumedUsd = spent.assumedUsd + assumedUsdOf(call);
  return rounded(spent.usd + (call.costUsd ?? 0) + assumedUsd) >= usd ? { usd, assumedUsd } : null;
}

function dailyLimitOf({ settings: { dailyUsd }, today }: Snapshot, command: Command | null): World['dailyLimit'] {
  const limit = dailyUsd === null ? null : reached(dailyUsd, today, command);
  return limit && { ...limit, until: isoTime(today.endsAt) };
}

function spentBatchLimit(snapshot: Snapshot, { request }: Submission, command: Command | null): World['batchLimit'] {
  if (request.batch === undefined) return null;
  const usd = batchLimitOf(snapshot.shared, request.batch);
  return usd === null ? null : reached(usd, snapshot.spentByBatch(request.batch), command);
}

import type { RunState } from '@countersign/shared';
import type { StampedEvent } from '../core/model/events.ts';
import type { RunRecord } from '../core/model/run.ts';
import { agentResult, isAgentStep } from '../core/model/steps.ts';
import { spentOn } from './cost.ts';
import { localDay } from './days.ts';
import { addCounts, type Sums, type Tally } from './sums.ts';
import { countAdjudications, countEscalation, countPairings, countRounds } from './tally-review.ts';

type SumsAt = (time: string) => Sums;

function countSpend(sumsAt: SumsAt, run: RunRecord): void {
  for (const step of run.steps) {
    if (!isAgentStep(step) || step.endedAt === null) continue;
    const { model = null, inputTokens = 0, outputTokens = 0 } = agentResult(step)?.telemetry ?? {};
    const counts = { ...spentOn([step]), inputTokens: Math.round(inputTokens), outputTokens: Math.round(outputTokens) };
    addCounts(sumsAt(step.endedAt), 'role', [step.order.role], counts);
    addCounts(sumsAt(step.endedAt), 'model', [model ?? step.order.model ?? step.order.agent], counts);
  }
}

/** Between two steps a run is often queued for an instant, which nobody would call a wait. */
const SHORTEST_QUEUE_MS = 1000;

function countWaits(sumsAt: SumsAt, events: StampedEvent[]): void {
  const changes = events.filter((event) => event.type === 'state_change');
  for (const [index, { to, reason, at }] of changes.entries()) {
    const end = changes[index + 1]?.at;
    if (end === undefined) return;
    const ms = Math.max(0, Date.parse(end) - Date.parse(at));
    const cause = to === 'queued' && ms >= SHORTEST_QUEUE_MS ? to : reason;
    if (cause) addCounts(sumsAt(end), 'wait', [cause], { count: 1, ms });
  }
}

/** All that one run at rest adds to the insights. Spend and waits count on the day they ended, the rest on the day it was submitted. */
export function tallyOf(run: RunRecord, state: RunState, events: StampedEvent[]): Tally {
  const tally: Tally = {};
  const sumsAt: SumsAt = (time) => {
    const day = localDay(time);
    tally[day] ??= {};
    return tally[day];
  };
  const sums = sumsAt(run.createdAt);
  const ready = Number(state === 'ready' || state === 'merged');
  const outcome = { ...spentOn(run.steps), runs: 1, ready, workingMs: Math.round(run.workingMs) };
  addCounts(sums, 'runs', [], outcome);
  countPairings(sums, run, outcome);
  countRounds(sums, run);
  countEscalation(sums, run, ready);
  countAdjudications(sums, run, events);
  for (const { category } of run.retries) addCounts(sums, 'retry', [category], { count: 1 });
  countSpend(sumsAt, run);
  countWaits(sumsAt, events);
  return tally;
}

// When to ask the forge again after a failure that passes by itself.
import type { ForgeResult } from '../model/results.ts';
import type { RunRecord } from '../model/run.ts';
import { byPresentClock, type ForgeAction, type Step } from '../model/steps.ts';
import { stepsInSeries } from './tries.ts';

const SHORTEST_PAUSE_MS = 2000;
const LONGEST_PAUSE_MS = 5 * 60_000;
const LONGEST_OUTAGE_MS = 24 * 3_600_000;

interface ForgeTry extends ForgeResult {
  head: string;
  endedAt: number;
}

const tryOf = (step: Step): ForgeTry[] =>
  step.result?.kind === 'forge' ? [{ ...step.result, head: step.head, endedAt: byPresentClock(step) }] : [];

export const forgeTriesOf = (run: RunRecord, action: ForgeAction): ForgeTry[] =>
  stepsInSeries(run).flatMap((step) =>
    step.order.kind === 'forge' && step.order.action === action ? tryOf(step) : [],
  );

/**
 * How long the run's last step makes it wait, and why. The pause grows with the outage, so a short one delays the run
 * little and a long one costs few steps. Null if waiting will not help, or has not for a day.
 */
export function forgePause(run: RunRecord): { until: number; detail: string } | null {
  const step = run.steps.at(-1);
  const { order, result } = step ?? {};
  if (!step || order?.kind !== 'forge' || result?.kind !== 'forge') return null;
  if (result.retryAt)
    return { until: byPresentClock(step, result.retryAt), detail: "Waiting for GitHub's rate limit to lift." };
  const tries = forgeTriesOf(run, order.action);
  const [first, last] = [tries[tries.findLastIndex(({ transient }) => !transient) + 1], tries.at(-1)];
  if (!first || !last || last.endedAt - first.endedAt >= LONGEST_OUTAGE_MS) return null;
  const pause = Math.min(Math.max(Math.round((last.endedAt - first.endedAt) / 4), SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);
  return { until: last.endedAt + pause, detail: `Waiting to try GitHub again. ${last.failure}` };
}

import { assumedUsdOf, durationToMs, type RunSummary } from '@countersign/shared';
import { formatCost, formatSpan, formatTokens, formatUsd } from '@countersign/shared/wording';
import type { ReceivedHeartbeat } from '../../live/run-cache.ts';
import { useHeartbeats } from '../../live/runs.ts';
import { useNow } from '../../ui/clock.tsx';

/** One limit of a run and how much of it is used. */
export interface LimitUse {
  used: string;
  limit: string | null;
  fraction: number;
  /** Dollars that `fraction` counts and `used` does not, for tokens with no known price. */
  assumedUsd?: number;
}

export type BudgetUse = Record<'usd' | 'time' | 'tokens' | 'calls', LimitUse>;

function limitUse(used: number, limit: number | null, format: (amount: number) => string): LimitUse {
  return { used: format(used), limit: limit === null ? null : format(limit), fraction: limit ? used / limit : 0 };
}

export function formatLimitUsd(usd: number): string {
  return formatUsd(usd).replace(/\.00$/, '');
}

/** Only a step's heartbeat knows how long it has waited for other runs, or slept, which is no working time. */
function workingMsOf(run: RunSummary, heartbeats: readonly ReceivedHeartbeat[], now: number): number {
  if (run.workingSince === null) return run.workingMs;
  const beat = heartbeats.find(({ stepId }) => stepId === run.liveSteps[0]);
  if (!beat) return run.workingMs + Math.max(0, now - Date.parse(run.workingSince));
  return run.workingMs + beat.elapsedMs + (beat.waitingFor ? 0 : Math.max(0, now - beat.madeAt));
}

/** What a run has used, with its live steps counted in. */
export function budgetUseOf(run: RunSummary, heartbeats: readonly ReceivedHeartbeat[], now: number): BudgetUse {
  const { usage, budget } = run;
  const costs = [usage.usd, ...heartbeats.map((heartbeat) => heartbeat.costUsd)].filter((cost) => cost !== null);
  const usd = costs.length > 0 ? costs.reduce((sum, cost) => sum + cost) : null;
  const estimated = usage.estimated || heartbeats.some((heartbeat) => heartbeat.costEstimated);
  const assumedUsd = heartbeats.reduce((sum, heartbeat) => sum + assumedUsdOf(heartbeat), usage.assumedUsd);
  const tokens = [usage, ...heartbeats].reduce((sum, each) => sum + each.inputTokens + each.outputTokens, 0);
  const worked = workingMsOf(run, heartbeats, now);
  const isLiveCostUnknown = heartbeats.some(
    ({ costUsd, turns, toolCalls }) => costUsd === null && turns + toolCalls > 0,
  );
  return {
    usd: {
      ...limitUse((usd ?? 0) + assumedUsd, budget.usd, formatLimitUsd),
      used: formatCost({ usd, estimated, partial: usage.partial || isLiveCostUnknown || assumedUsd > 0 }),
      assumedUsd,
    },
    time: limitUse(worked, budget.time === null ? null : durationToMs(budget.time), formatSpan),
    tokens: limitUse(tokens, budget.tokens, formatTokens),
    calls: limitUse(usage.calls - usage.refusedCalls, budget.calls, String),
  };
}

export function useBudgetUse(run: RunSummary): BudgetUse {
  return budgetUseOf(run, useHeartbeats(run), useNow(run.workingSince !== null));
}

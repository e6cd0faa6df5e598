import { durationToMs, type RunSummary } from '@countersign/shared';
import { formatCost, formatSpan, formatTokens, formatUsd } from '@countersign/shared/wording';
import type { Beat } from '../../live/board.ts';
import { useBeats } from '../../live/runs.ts';
import { useNow } from '../../ui/clock.tsx';

/** One limit of a run and how much of it is gone. */
export interface Gauge {
  used: string;
  limit: string | null;
  fraction: number;
}

export type Spend = Record<'usd' | 'time' | 'tokens' | 'calls', Gauge>;

function gauge(used: number, limit: number | null, format: (amount: number) => string): Gauge {
  return { used: format(used), limit: limit === null ? null : format(limit), fraction: limit ? used / limit : 0 };
}

export function formatLimitUsd(usd: number): string {
  return formatUsd(usd).replace(/\.00$/, '');
}

/** What a run has used, with its live steps counted in. */
export function spendOf(
  { usage, budget, workingMs, workingSince }: RunSummary,
  beats: readonly Beat[],
  now: number,
): Spend {
  const costs = [usage.usd, ...beats.map((beat) => beat.costUsd)].filter((cost) => cost !== null);
  const usd = costs.length > 0 ? costs.reduce((sum, cost) => sum + cost) : null;
  const estimated = usage.estimated || beats.some((beat) => beat.costEstimated);
  const tokens = [usage, ...beats].reduce((sum, each) => sum + each.inputTokens + each.outputTokens, 0);
  const worked = workingMs + (workingSince ? Math.max(0, now - Date.parse(workingSince)) : 0);
  return {
    usd: {
      ...gauge(usd ?? 0, budget.usd, formatLimitUsd),
      used: formatCost({ usd, estimated, partial: usage.partial }),
    },
    time: gauge(worked, budget.time === null ? null : durationToMs(budget.time), formatSpan),
    tokens: gauge(tokens, budget.tokens, formatTokens),
    calls: gauge(usage.calls, budget.calls, String),
  };
}

export function useSpend(run: RunSummary): Spend {
  return spendOf(run, useBeats(run), useNow(run.workingSince !== null));
}

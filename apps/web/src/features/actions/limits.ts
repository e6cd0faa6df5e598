import { durationToMs, type Extension, msToDuration, type RunSummary } from '@countersign/shared';
import { BUDGET_LABELS, formatSpan, formatTokens } from '@countersign/shared/wording';
import { type BudgetUse, formatLimitUsd } from '../../domain/status/budget-use.ts';

export type LimitKey = keyof Extension;

interface Limit {
  label: string;
  unit: string;
  /** Amounts to add. The first is suggested. */
  presets: [number, ...number[]];
  format(amount: number): string;
  isInteger: boolean;
}

const MINUTE_MS = 60_000;
const dollars = { unit: 'dollars', format: formatLimitUsd, isInteger: false };
const minutes = { unit: 'minutes', format: (amount: number) => formatSpan(amount * MINUTE_MS), isInteger: false };
const count = { format: String, isInteger: true };

/** Everything that can be extended. Times are counted in minutes. */
export const LIMITS: Record<LimitKey, Limit> = {
  usd: { ...dollars, label: BUDGET_LABELS.usd, presets: [5, 10, 25] },
  time: { ...minutes, label: BUDGET_LABELS.time, presets: [30, 60, 120] },
  rounds: { ...count, label: 'Review rounds', unit: 'rounds', presets: [1, 2, 3] },
  fixes: { ...count, label: 'Fix attempts', unit: 'attempts', presets: [1, 2, 3] },
  calls: { ...count, label: BUDGET_LABELS.calls, unit: 'calls', presets: [10, 25, 50] },
  tokens: { ...count, label: BUDGET_LABELS.tokens, unit: 'tokens', presets: [500_000, 1e6, 5e6], format: formatTokens },
  turnsPerCall: { ...count, label: BUDGET_LABELS.turnsPerCall, unit: 'turns', presets: [50, 100, 200] },
  usdPerCall: { ...dollars, label: BUDGET_LABELS.usdPerCall, presets: [1, 5, 10] },
  idle: { ...minutes, label: BUDGET_LABELS.idle, presets: [10, 20, 60] },
};

export const LIMIT_KEYS = Object.keys(LIMITS) as LimitKey[];

/** Null where the run has no such limit, and so nothing to extend. */
export function limitOf(run: RunSummary, key: LimitKey): number | null {
  if (key === 'rounds' || key === 'fixes') return run[key].limit;
  const limit = run.budget[key];
  return typeof limit === 'string' ? durationToMs(limit) / MINUTE_MS : limit;
}

/** Null for the limits of a single call. */
export function usedOf(run: RunSummary, budgetUse: BudgetUse, key: LimitKey): string | null {
  if (key === 'rounds' || key === 'fixes') return String(run[key].used);
  return key === 'turnsPerCall' || key === 'usdPerCall' || key === 'idle' ? null : budgetUse[key].used;
}

/** The limit that stopped the run, or else one that is nearly used up, or else the first that it has. */
export function suggestedLimit(run: RunSummary, budgetUse: BudgetUse): LimitKey {
  if (run.reason === 'review_ceiling') return 'rounds';
  if (run.reason === 'checks_failing') return 'fixes';
  if (run.budgetHit) return run.budgetHit;
  const set = (['usd', 'time', 'calls', 'tokens'] as const).filter((key) => budgetUse[key].limit !== null);
  return set.find((key) => budgetUse[key].fraction >= 0.8) ?? set[0] ?? 'rounds';
}

export type Amounts = Partial<Record<LimitKey, string>>;

/** What was typed, as a request for one run. Limits that it does not have are left out. */
export function extensionOf(run: RunSummary, amounts: Amounts): Extension {
  const given = LIMIT_KEYS.filter((key) => Number(amounts[key]) > 0 && limitOf(run, key) !== null);
  return Object.fromEntries(
    given.map((key) => {
      const amount = Number(amounts[key]);
      return [key, key === 'time' || key === 'idle' ? msToDuration(amount * MINUTE_MS) : amount];
    }),
  );
}

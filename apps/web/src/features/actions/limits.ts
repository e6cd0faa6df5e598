import {
  type Extension,
  isDurationKey,
  isPerCallKey,
  type LimitKey,
  msToDuration,
  type RunSummary,
} from '@countersign/shared';
import { formatSpan, formatTokens, limitOf, type NumberReading, readNumber } from '@countersign/shared/wording';
import { type BudgetUse, formatLimitUsd } from '../../domain/status/budget-use.ts';

interface Limit {
  /** What the operator types in. */
  unit: string;
  /** One `unit` in the run's own measure, which for times is milliseconds. */
  scale: number;
  /** Amounts to add, in `unit`. */
  presets: number[];
  /** Takes the run's own measure. */
  format(amount: number): string;
  whole: boolean;
}

const dollars = { unit: 'dollars', scale: 1, format: formatLimitUsd, whole: false };
const minutes = { unit: 'minutes', scale: 60_000, format: formatSpan, whole: false };
const count = { scale: 1, format: String, whole: true };

/** Everything that can be extended. */
export const LIMITS: Record<LimitKey, Limit> = {
  usd: { ...dollars, presets: [5, 10, 25] },
  time: { ...minutes, presets: [30, 60, 120] },
  rounds: { ...count, unit: 'rounds', presets: [1, 2, 3] },
  fixes: { ...count, unit: 'attempts', presets: [1, 2, 3] },
  calls: { ...count, unit: 'calls', presets: [10, 25, 50] },
  tokens: { ...count, unit: 'tokens', presets: [500_000, 1e6, 5e6], format: formatTokens },
  turnsPerCall: { ...count, unit: 'turns', presets: [50, 100, 200] },
  usdPerCall: { ...dollars, presets: [1, 5, 10] },
  timePerCall: { ...minutes, presets: [10, 20, 60] },
  idle: { ...minutes, presets: [10, 20, 60] },
};

export const LIMIT_KEYS = Object.keys(LIMITS) as LimitKey[];

/** Null for the limits of a single call. */
export function usedOf(run: RunSummary, budgetUse: BudgetUse, key: LimitKey): string | null {
  if (key === 'rounds' || key === 'fixes') return String(run[key].used);
  return isPerCallKey(key) || key === 'idle' ? null : budgetUse[key].used;
}

/** The least to add for all of these runs to go on, or 0. */
export const neededBy = (runs: RunSummary[], key: LimitKey): number =>
  Math.max(...runs.map(({ needs }) => needs?.[key] ?? 0));

/** The limits that hold these runs, or else those that the first has nearly used up. */
export function pressingLimits(runs: RunSummary[], budgetUse: BudgetUse): LimitKey[] {
  const needed = LIMIT_KEYS.filter((key) => neededBy(runs, key) > 0);
  if (needed.length > 0) return needed;
  return (['usd', 'time', 'calls', 'tokens'] as const).filter((key) => budgetUse[key].fraction >= 0.8);
}

export type Amounts = Partial<Record<LimitKey, string>>;

/** An empty field adds nothing. */
export function readAmount(key: LimitKey, typed = ''): NumberReading {
  const reading = readNumber(typed.trim() || '0', LIMITS[key]);
  return (reading.value ?? 0) < 0 ? { problem: 'must not be negative.' } : reading;
}

/** What was typed, as a request for one run. Limits that it does not have are left out, unless that leaves none. */
export function extensionOf(run: RunSummary, amounts: Amounts): Extension {
  const given = LIMIT_KEYS.flatMap((key) => {
    const amount = (readAmount(key, amounts[key]).value ?? 0) * LIMITS[key].scale;
    return amount > 0 ? [[key, isDurationKey(key) ? msToDuration(amount) : amount] as const] : [];
  });
  const possible = given.filter(([key]) => limitOf(run, key) !== null);
  return Object.fromEntries(possible.length > 0 ? possible : given);
}

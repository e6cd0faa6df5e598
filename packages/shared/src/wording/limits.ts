import { durationToMs } from '../duration.ts';
import type { LimitKey } from '../requests.ts';
import type { Needs, RunSummary } from '../views/run.ts';
import { isPerCallKey } from '../vocabulary.ts';
import { formatList, formatSpan, formatUsd, lowerFirst, plural } from './format.ts';
import { BUDGET_LABELS } from './labels.ts';

export const LIMIT_LABELS: Record<LimitKey, string> = {
  ...BUDGET_LABELS,
  rounds: 'Review rounds',
  fixes: 'Fix attempts',
};

const AMOUNTS: Record<LimitKey, (amount: number) => string> = {
  usd: formatUsd,
  usdPerCall: (usd) => `${formatUsd(usd)} a call`,
  tokens: (count) => plural(count, 'token'),
  calls: (count) => plural(count, 'call'),
  turnsPerCall: (count) => `${plural(count, 'turn')} a call`,
  timePerCall: (ms) => `${formatSpan(ms)} a call`,
  time: (ms) => `${formatSpan(ms)} of working time`,
  idle: (ms) => `${formatSpan(ms)} of silence`,
  rounds: (count) => plural(count, 'review round'),
  fixes: (count) => plural(count, 'fix attempt'),
};

/** Such as `$2.50` or `3 review rounds`. Durations are in milliseconds. */
export const formatLimit = (key: LimitKey, amount: number): string => AMOUNTS[key](amount);

/** Null where the run has no such limit. Durations are in milliseconds. */
export function limitOf(run: RunSummary, key: LimitKey): number | null {
  if (key === 'rounds' || key === 'fixes') return run[key].limit;
  const limit = run.budget[key];
  return typeof limit === 'string' ? durationToMs(limit) : limit;
}

export const limitName = (key: LimitKey): string => `limit for ${lowerFirst(LIMIT_LABELS[key])}`;

export const neededAmounts = (needs: Needs | null): [LimitKey, number][] =>
  Object.entries(needs ?? {}) as [LimitKey, number][];

export function needsSentence(needs: Needs): string {
  const amounts = neededAmounts(needs).map(([key, amount]) => formatLimit(key, amount));
  // Nobody can know how much longer a call would have taken, so for the limits of one call it is only a guess.
  const isGuess = 'idle' in needs || Object.keys(needs).some(isPerCallKey);
  return `To go on, ${isGuess ? 'try' : 'it needs at least'} another ${formatList(amounts).replace(/^1 /, '')}.`;
}

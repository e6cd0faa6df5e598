import { lacksCost } from '../assumed-cost.ts';
import type { Usage } from '../views/run.ts';
import type { Telemetry } from '../views/steps.ts';

const DOLLARS = new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD' });
const COMPACT = new Intl.NumberFormat('en-US', { notation: 'compact', maximumFractionDigits: 1 });
const LIST = new Intl.ListFormat('en-GB');
const TIMES = ['no times', 'once', 'twice', 'three times', 'four times', 'five times'];

/** An unknown cost is never shown as zero, and neither is a tiny one. */
export function formatUsd(usd: number | null): string {
  if (usd === null) return 'unknown';
  return usd > 0 && usd < 0.005 ? '<$0.01' : DOLLARS.format(usd);
}

/** A total, with `~` when it holds estimates and `+` when some call's cost is unknown. */
export function formatCost(usage: Pick<Usage, 'usd' | 'partial' | 'estimated'>): string {
  if (usage.usd === null) return usage.partial ? 'unknown' : formatUsd(0);
  const amount = formatUsd(usage.usd);
  return `${usage.estimated && !amount.startsWith('<') ? '~' : ''}${amount}${usage.partial ? '+' : ''}`;
}

export function formatCallCost(call: Pick<Telemetry, 'costUsd' | 'costEstimated' | 'unpriced' | 'unreported'>): string {
  return formatCost({ usd: call.costUsd, partial: lacksCost(call), estimated: call.costEstimated });
}

export function formatTokens(tokens: number): string {
  return COMPACT.format(tokens).replace('K', 'k');
}

type TokenKey = 'inputTokens' | 'cachedTokens' | 'outputTokens';
type CountedCall = Pick<Telemetry, TokenKey | 'costUsd'>;

/** A call that is known to have used nothing has the cost zero. */
const lacksTokens = (call: CountedCall): boolean => call.inputTokens + call.outputTokens === 0 && call.costUsd !== 0;

/** The tokens of these calls, with `+` when only some of them reported any. */
export function formatCallTokens(calls: CountedCall[], key: TokenKey): string {
  const total = calls.reduce((sum, call) => sum + call[key], 0);
  if (!calls.some(lacksTokens)) return formatTokens(total);
  return total === 0 ? 'unknown' : `${formatTokens(total)}+`;
}

/** A length of time in its two largest units, such as `4m 10s`. */
export function formatSpan(ms: number): string {
  const seconds = Math.floor(Math.max(0, ms) / 1000);
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return twoUnits(minutes, 'm', seconds % 60, 's');
  const hours = Math.floor(minutes / 60);
  if (hours < 24) return twoUnits(hours, 'h', minutes % 60, 'm');
  return twoUnits(Math.floor(hours / 24), 'd', hours % 24, 'h');
}

function twoUnits(large: number, largeUnit: string, small: number, smallUnit: string): string {
  return small === 0 ? `${large}${largeUnit}` : `${large}${largeUnit} ${small}${smallUnit}`;
}

/** Like `formatSpan`, but exact below ten seconds, for commands that are often that quick. */
export function formatElapsed(ms: number): string {
  if (ms < 1000) return `${Math.round(Math.max(0, ms))}ms`;
  return ms < 10_000 ? `${(ms / 1000).toFixed(1)}s` : formatSpan(ms);
}

export function formatAgo(at: string, now: number): string {
  const ms = now - Date.parse(at);
  return ms < 60_000 ? 'just now' : `${formatSpan(ms).split(' ')[0]} ago`;
}

export function shortHash(hash: string): string {
  return hash.slice(0, 7);
}

/** `3 findings`, `1 finding`. */
export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count.toLocaleString('en-US')} ${count === 1 ? noun : nouns}`;
}

/** At most `length` UTF-16 units, ending in an ellipsis if it was cut. A character is never cut in half. */
export function clip(text: string, length: number): string {
  if (text.length <= length) return text;
  const kept = text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '');
  return `${kept.trimEnd()}…`;
}

/** `a, b and c`. */
export function formatList(items: string[]): string {
  return LIST.format(items);
}

export function formatTimes(count: number): string {
  return TIMES[count] ?? `${count} times`;
}

/** The last part of a repository's path. */
export function repoName(path: string): string {
  return path.split('/').findLast((part) => part !== '') ?? path;
}

/** Turns a label into the middle of a sentence. */
export function lowerFirst(label: string): string {
  return label.charAt(0).toLowerCase() + label.slice(1);
}

import {
  assumedUsdOf,
  type Budget,
  type BudgetKey,
  type DurationKey,
  durationToMs,
  lacksCost,
  msToDuration,
  type PerCallKey,
  type Usage,
} from '@countersign/shared';
import { assumedCostNoteFor, formatUsd, plural } from '@countersign/shared/wording';
import { pieceIds } from '../model/pieces.ts';
import type { Question } from '../model/position.ts';
import type { RunRecord } from '../model/run.ts';
import {
  type AgentStep,
  agentResult,
  isAgentStep,
  type Step,
  wasStoppedByMachine,
  wasTurnedAway,
} from '../model/steps.ts';

/** The share of a budget from which no rework starts, and at which a writer is told to wrap up. */
export const NEARLY_USED = 0.8;

/** Keeping work, and delivering what is finished, are never cut short for want of working time. */
export const UNTIMED: Step['order']['kind'][] = [
  'commit',
  'release',
  'rebuild',
  'undo',
  'sync',
  'scan',
  'pre_push',
  'push',
  'combine',
  'land',
  'forge',
];

type Limits = Record<BudgetKey, number | null>;
/** What a budget follows from, all of which is known before the run starts. */
type Limited = Pick<RunRecord, 'settings' | 'chosenLimits' | 'request'>;

/** Sums of dollars pick up binary noise; a limit must not be missed by it. */
export const rounded = (amount: number): number => Math.round(amount * 1e9) / 1e9;

const sumKnown = (amounts: (number | null)[]): number | null =>
  amounts.reduce<number | null>((sum, amount) => (amount === null ? sum : rounded((sum ?? 0) + amount)), null);

/** A call that was turned away before any work is not counted, or a long outage would use up `budget.calls`. */
function wasRefusedOutright(step: Step): boolean {
  const telemetry = agentResult(step)?.telemetry;
  return wasTurnedAway(step) && !telemetry?.outputTokens && !telemetry?.costUsd && !telemetry?.toolCalls;
}

export function usageOf(run: RunRecord): Usage {
  const calls = run.steps.filter((step) => isAgentStep(step) && !wasStoppedByMachine(step));
  const ended = calls.flatMap((step) => agentResult(step)?.telemetry ?? []);
  const sum = (key: 'inputTokens' | 'outputTokens' | 'turns'): number =>
    ended.reduce((total, call) => total + call[key], 0);
  return {
    usd: sumKnown(ended.map((call) => call.costUsd)),
    partial: ended.some(lacksCost),
    estimated: ended.some((call) => call.costEstimated),
    assumedUsd: sumKnown(ended.map(assumedUsdOf)) ?? 0,
    savedUsd: sumKnown(ended.map((call) => call.savedUsd)),
    inputTokens: sum('inputTokens'),
    outputTokens: sum('outputTokens'),
    turns: sum('turns'),
    calls: calls.length,
    refusedCalls: calls.filter(wasRefusedOutright).length,
  };
}

function writtenLimit({ settings }: Limited, key: BudgetKey): number | null {
  const value = settings.budget[key];
  return typeof value === 'string' ? durationToMs(value) : value;
}

/** Each task or step after the first brings half the default again. A limit that someone has set does not grow. */
export function growthPerPiece(run: Limited): Record<'usd' | 'time' | 'calls', number> {
  const growth = (key: BudgetKey): number =>
    run.chosenLimits.includes(key) || run.request.tightenOnly ? 0 : (writtenLimit(run, key) ?? 0) / 2;
  return { usd: growth('usd'), time: growth('time'), calls: growth('calls') };
}

function limitsWith(run: Limited, pieces: number, added: Partial<Limits>): Limits {
  const growth: Partial<Limits> = growthPerPiece(run);
  const limit = (key: BudgetKey): number | null => {
    const written = writtenLimit(run, key);
    if (written === null) return null;
    return rounded(written + (growth[key] ?? 0) * Math.max(0, pieces - 1) + (added[key] ?? 0));
  };
  return {
    usd: limit('usd'),
    tokens: limit('tokens'),
    time: limit('time'),
    calls: limit('calls'),
    turnsPerCall: limit('turnsPerCall'),
    usdPerCall: limit('usdPerCall'),
    timePerCall: limit('timePerCall'),
    idle: limit('idle'),
  };
}

/** The limits as extended, with durations in milliseconds. */
export const limitsOf = (run: RunRecord): Limits => limitsWith(run, pieceIds(run).length, run.operator.added);

function asBudget(run: Limited, limits: Limits): Budget {
  const duration = (key: DurationKey): string | null => {
    const [ms, written] = [limits[key], run.settings.budget[key]];
    return ms === null || (written !== null && ms === durationToMs(written)) ? written : msToDuration(ms);
  };
  return { ...limits, time: duration('time'), timePerCall: duration('timePerCall'), idle: duration('idle') };
}

export const budgetOf = (run: RunRecord): Budget => asBudget(run, limitsOf(run));

export const budgetAtStart = (run: Limited, steps: number): Budget => asBudget(run, limitsWith(run, steps, {}));

/** What counts against each limit. */
export function usedOf(run: RunRecord): Record<'usd' | 'tokens' | 'time' | 'calls', number> {
  const { usd, assumedUsd, inputTokens, outputTokens, calls, refusedCalls } = usageOf(run);
  return {
    usd: rounded((usd ?? 0) + assumedUsd),
    tokens: inputTokens + outputTokens,
    time: run.workingMs,
    calls: calls - refusedCalls,
  };
}

const AMOUNTS: Record<BudgetKey, (amount: number) => string> = {
  usd: formatUsd,
  usdPerCall: formatUsd,
  tokens: (amount) => plural(amount, 'token'),
  calls: (amount) => plural(amount, 'call'),
  turnsPerCall: (amount) => plural(amount, 'turn'),
  time: (ms) => msToDuration(Math.round(ms / 1000) * 1000),
  timePerCall: msToDuration,
  idle: msToDuration,
};

export const budgetQuestion = (budgetHit: BudgetKey, detail: string): Question => ({
  state: 'needs_operator',
  reason: 'budget',
  detail,
  budgetHit,
});

/** `text`, and which part of these calls' dollars is only assumed. */
function withAssumedCost(text: string, steps: AgentStep[]): string {
  const calls = steps.flatMap((step) => {
    const telemetry = agentResult(step)?.telemetry;
    return telemetry ? [{ ...telemetry, agent: step.order.agent }] : [];
  });
  return `${text} ${assumedCostNoteFor(calls)}`.trimEnd();
}

function reached(
  run: RunRecord,
  keys: ('usd' | 'tokens' | 'time' | 'calls')[],
  share: number,
  consequence: string,
): Question | null {
  const [used, limits] = [usedOf(run), limitsOf(run)];
  for (const key of keys) {
    const limit = limits[key];
    if (limit === null || used[key] < rounded(limit * share)) continue;
    const verb = key === 'usd' && usageOf(run).assumedUsd > 0 ? 'counts as having used' : 'has used';
    const text = `The run ${verb} ${AMOUNTS[key](used[key])} of the ${AMOUNTS[key](limit)} it is allowed${consequence}. Extend it to go on.`;
    return budgetQuestion(key, key === 'usd' ? withAssumedCost(text, run.steps.filter(isAgentStep)) : text);
  }
  return null;
}

export const outOfTime = (run: RunRecord): Question | null => reached(run, ['time'], 1, '');

export const outOfBudget = (run: RunRecord): Question | null => reached(run, ['usd', 'tokens', 'time', 'calls'], 1, '');

export const tooLittleForRework = (run: RunRecord): Question | null =>
  reached(run, ['usd', 'tokens'], NEARLY_USED, ', and no rework starts past 80%');

export function perCallQuestion(run: RunRecord, key: PerCallKey, call: AgentStep): Question {
  const text = `${call.order.agent} reached the ${AMOUNTS[key](limitsOf(run)[key] ?? 0)} that one call is allowed before it finished. Extend it to go on.`;
  return budgetQuestion(key, key === 'usdPerCall' ? withAssumedCost(text, [call]) : text);
}

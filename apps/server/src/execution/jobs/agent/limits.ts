import { assumedUsdOf, type BudgetKey, countedUsdOf, msToDuration, type Telemetry } from '@countersign/shared';
import { assumedCostNote } from '@countersign/shared/wording';
import type { StepLimits } from '../../../core/model/jobs.ts';
import { OUT_OF_TIME, type StepEndReason } from '../step.ts';

export interface CallState {
  isWriter: boolean;
  telemetry: Telemetry;
  /** Since the step began. */
  elapsedMs: number;
  /** Since the agent's process began. */
  callMs: number;
  idleMs: number;
}

const WRAP_UP_PERCENT = 70;
const OVERFLOW_PERCENT = 85;

/** A turn's usage is reported just before its answer. After a limit is reached, the answer gets this long to arrive. */
const LAST_TURN_GRACE_MS = 1000;

const reached = (used: number | null, limit: number | null): boolean =>
  used !== null && limit !== null && used >= limit;

function reachedLimit({ telemetry, isWriter, callMs }: CallState, limits: StepLimits): StepEndReason | null {
  const { inputTokens, outputTokens, turns, contextPercent } = telemetry;
  const budget = (limit: BudgetKey, message: string): StepEndReason => ({ exit: 'budget', limit, message });
  const money = (limit: BudgetKey, message: string): StepEndReason =>
    budget(limit, `${message} ${assumedCostNote(assumedUsdOf(telemetry))}`.trimEnd());
  const usd = countedUsdOf(telemetry);
  if (reached(usd, limits.usd)) return money('usd', "The run's money budget is used up.");
  if (reached(inputTokens + outputTokens, limits.tokens)) return budget('tokens', "The run's token budget is used up.");
  if (reached(usd, limits.usdPerCall))
    return money('usdPerCall', `The call reached its limit of $${limits.usdPerCall}.`);
  if (reached(turns, limits.turnsPerCall))
    return budget('turnsPerCall', `The call reached its limit of ${limits.turnsPerCall} turns.`);
  if (reached(callMs, limits.callMs))
    return budget('timePerCall', `The call reached its limit of ${msToDuration(limits.callMs ?? 0)}.`);
  if (isWriter && reached(contextPercent, OVERFLOW_PERCENT)) {
    return {
      exit: 'context_overflow',
      limit: null,
      message: `The agent's context window is ${OVERFLOW_PERCENT}% full.`,
    };
  }
  return null;
}

const BATCH_SPENT: StepEndReason = { exit: 'budget', limit: null, message: "The batch's limit is used up." };

/** Decides when a live call must end. It is asked repeatedly, with the current limits, which an operator can raise. */
export class LimitWatch {
  private limitReachedAt: { elapsedMs: number; turns: number } | null = null;
  private usdAtBatchLimit: number | null = null;

  reasonToEnd(state: CallState, limits: StepLimits): StepEndReason | null {
    const { elapsedMs, idleMs, telemetry } = state;
    if (reached(elapsedMs, limits.timeMs)) return OUT_OF_TIME;
    const spent = reachedLimit(state, limits) ?? this.spendsPastBatchLimit(state, limits);
    if (spent) {
      this.limitReachedAt ??= { elapsedMs, turns: telemetry.turns };
      const wentOn =
        telemetry.turns > this.limitReachedAt.turns || elapsedMs - this.limitReachedAt.elapsedMs >= LAST_TURN_GRACE_MS;
      return wentOn ? spent : null;
    }
    this.limitReachedAt = null;
    if (!reached(idleMs, limits.idleMs)) return null;
    return { exit: 'idle', limit: null, message: `The agent was silent for ${msToDuration(limits.idleMs ?? 0)}.` };
  }

  /** A call that needs no further request is left to finish, since ending it would save nothing. */
  private spendsPastBatchLimit({ telemetry }: CallState, { batchIsSpent }: StepLimits): StepEndReason | null {
    const usd = countedUsdOf(telemetry);
    this.usdAtBatchLimit = batchIsSpent ? (this.usdAtBatchLimit ?? usd) : null;
    return this.usdAtBatchLimit !== null && usd > this.usdAtBatchLimit ? BATCH_SPENT : null;
  }
}

/** What to tell a writer that should finish, or null while it need not. */
export function wrapUpMessage({ isWriter, telemetry, elapsedMs }: CallState, limits: StepLimits): string | null {
  if (!isWriter) return null;
  const advice = 'Wrap up now: finish the change in hand, start nothing new, and report what is done and what is left.';
  if (reached(elapsedMs, limits.wrapUpMs)) return `Time is nearly up. ${advice}`;
  return reached(telemetry.contextPercent, WRAP_UP_PERCENT) ? `Your context window is nearly full. ${advice}` : null;
}

import { DUTIES } from '../duties/index.ts';
import type { StepLimits } from '../model/jobs.ts';
import type { RunRecord } from '../model/run.ts';
import { isAgentStep, type Step } from '../model/steps.ts';
import { limitsOf, NEARLY_USED, rounded, UNTIMED, usedOf } from '../policy/budget.ts';

/** `alongside` is what the run's other live calls have used so far. */
export function stepLimits(run: RunRecord, step: Step, alongside: { usd: number; tokens: number }): StepLimits {
  const [used, limits] = [usedOf(run), limitsOf(run)];
  const left = (limit: number | null, spent: number): number | null =>
    limit === null ? null : Math.max(0, rounded(limit - spent));
  const maxTurns = isAgentStep(step) ? DUTIES[step.order.role].maxTurns : undefined;
  const time = UNTIMED.includes(step.order.kind) ? null : limits.time;
  return {
    timeMs: left(time, step.startWorkMs),
    wrapUpMs: left(time === null ? null : time * NEARLY_USED, step.startWorkMs),
    idleMs: limits.idle,
    turnsPerCall: maxTurns ? Math.min(maxTurns, limits.turnsPerCall ?? maxTurns) : limits.turnsPerCall,
    usdPerCall: limits.usdPerCall,
    callMs: limits.timePerCall,
    usd: left(limits.usd, used.usd + alongside.usd),
    tokens: left(limits.tokens, used.tokens + alongside.tokens),
  };
}

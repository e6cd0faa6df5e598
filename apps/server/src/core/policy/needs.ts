import { isPerCallKey, type Needs, type PerCallKey } from '@countersign/shared';
import type { RunRecord } from '../model/run.ts';
import type { RunStatus } from '../model/status.ts';
import { exitOf } from '../model/steps.ts';
import { isNewRework } from './assignments.ts';
import { limitsOf, NEARLY_USED, rounded, usedOf } from './budget.ts';
import { stepsInSeries } from './tries.ts';

/** What an amount is rounded up to: a cent, a token, a minute, a call. */
const UNITS = { usd: 0.01, tokens: 1, time: 60_000, calls: 1 };

/** The least that lets another call start. */
function budgetNeeds(run: RunRecord, startsRework: boolean): Needs {
  const [used, limits] = [usedOf(run), limitsOf(run)];
  const needs: Needs = {};
  for (const key of ['usd', 'tokens', 'time', 'calls'] as const) {
    const share = startsRework && (key === 'usd' || key === 'tokens') ? NEARLY_USED : 1;
    const lacking = rounded(used[key] / share - (limits[key] ?? Infinity));
    if (lacking >= 0) needs[key] = rounded((Math.floor(rounded(lacking / UNITS[key])) + 1) * UNITS[key]);
  }
  return needs;
}

/** What an extension must add to answer the run's question. A limit of one call is doubled. */
export function needsOf(run: RunRecord, { reason, budgetHit }: RunStatus): Needs | null {
  const doubled = (key: PerCallKey | 'idle'): Needs | null => {
    const limit = limitsOf(run)[key];
    return limit === null ? null : { [key]: limit, ...budgetNeeds(run, false) };
  };
  if (reason === 'review_ceiling') return { rounds: 1, ...budgetNeeds(run, true) };
  if (reason === 'checks_failing') return { fixes: 1, ...budgetNeeds(run, false) };
  if (isPerCallKey(budgetHit)) return doubled(budgetHit);
  if (reason === 'budget') return budgetNeeds(run, isNewRework(run));
  const gaveUp = reason === 'agent_failed' || reason === 'no_verdict';
  return gaveUp && stepsInSeries(run).some((step) => exitOf(step) === 'idle') ? doubled('idle') : null;
}

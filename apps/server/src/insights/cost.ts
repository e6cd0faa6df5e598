import { type Cost, lacksCost } from '@countersign/shared';
import {
  agentResult,
  isAgentStep,
  isOpen,
  type Step,
  wasStoppedByMachine,
  wasTurnedAway,
} from '../core/model/steps.ts';
import type { Counts, Spent } from './sums.ts';

const MICROS = 1e6;

export function spentOn(steps: Step[]): Record<Spent, number> {
  const spent = { calls: 0, priced: 0, unpriced: 0, understated: 0, estimated: 0, microUsd: 0 };
  for (const step of steps) {
    if (!isAgentStep(step) || isOpen(step) || wasStoppedByMachine(step)) continue;
    const { costUsd = null, costEstimated = false, inputTokens = 0, ...call } = agentResult(step)?.telemetry ?? {};
    spent.calls += 1;
    // A call that was turned away before it used a token has no price to miss.
    if (costUsd !== null) {
      spent.priced += 1;
      spent.understated += Number(lacksCost({ ...call, costUsd }));
      spent.estimated += Number(costEstimated);
      spent.microUsd += Math.round(costUsd * MICROS);
    } else if (inputTokens > 0 || !wasTurnedAway(step)) spent.unpriced += 1;
  }
  return spent;
}

export function costOf(
  { priced = 0, unpriced = 0, understated = 0, estimated = 0, microUsd = 0 }: Counts<Spent>,
  per = 1,
): Cost {
  return {
    usd: priced > 0 ? Math.round(microUsd / per) / MICROS : null,
    partial: unpriced + understated > 0,
    estimated: estimated > 0,
  };
}

import { lacksCost } from '../assumed-cost.ts';
import type { Usage } from '../views/run.ts';
import type { AgentCall } from '../views/steps.ts';

export interface AgentCost
  extends Pick<Usage, 'usd' | 'partial' | 'estimated' | 'inputTokens' | 'outputTokens' | 'calls'> {
  agent: string;
}

/** What each agent's calls add up to, the costliest first. */
export function costByAgent(calls: AgentCall[]): AgentCost[] {
  const costs = [...new Set(calls.map(({ agent }) => agent))].map((agent): AgentCost => {
    const own = calls.filter((call) => call.agent === agent);
    const sum = (key: 'costUsd' | 'inputTokens' | 'outputTokens'): number =>
      own.reduce((total, call) => total + (call[key] ?? 0), 0);
    return {
      agent,
      usd: own.some(({ costUsd }) => costUsd !== null) ? sum('costUsd') : null,
      partial: own.some(lacksCost),
      estimated: own.some(({ costEstimated }) => costEstimated),
      inputTokens: sum('inputTokens'),
      outputTokens: sum('outputTokens'),
      calls: own.length,
    };
  });
  return costs.sort((a, b) => (b.usd ?? 0) - (a.usd ?? 0));
}

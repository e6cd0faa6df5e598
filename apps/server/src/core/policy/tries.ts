import type { Exit } from '@countersign/shared';
import { type AgentStep, agentResult, committedBy, exitOf } from '../model/steps.ts';

const TRIES_PER_AGENT = 3;
const FRESH_STARTS_AT_A_LIMIT = 2;
const BACKOFF_MS = [2000, 4000];
const STRIKES: Exit[] = ['crashed', 'lost', 'idle', 'empty_reply'];

const by = (tries: AgentStep[], agent: string): AgentStep[] => tries.filter(({ order }) => order.agent === agent);

export function isStrike(step: AgentStep): boolean {
  const exit = exitOf(step);
  if (exit === null || agentResult(step)?.resumeFailed) return false;
  // A full context is no fault in a writer that is getting somewhere.
  return STRIKES.includes(exit) || (exit === 'context_overflow' && committedBy(step) === null);
}

export function gaveUnusableAnswers(tries: AgentStep[], agent: string, answers: number): boolean {
  const defects = by(tries, agent).flatMap((step) => step.defect ?? []);
  return defects.length >= answers || defects.some((defect) => defect.final);
}

/** `answers` is how often one agent may answer unusably. */
export function isSpent(tries: AgentStep[], agent: string, answers: number): boolean {
  return by(tries, agent).filter(isStrike).length >= TRIES_PER_AGENT || gaveUnusableAnswers(tries, agent, answers);
}

/** The pause before trying again after a provider's own trouble; null once the retries are used up. */
export function backoffAfter(tries: AgentStep[], last: AgentStep): number | null {
  const failures = by(tries, last.order.agent).filter((step) => exitOf(step) === 'transient').length;
  return BACKOFF_MS[(failures - 1) % (BACKOFF_MS.length + 1)] ?? null;
}

export function perCallLimitOf(step: AgentStep): 'turnsPerCall' | 'usdPerCall' | null {
  const limit = agentResult(step)?.limit;
  return exitOf(step) === 'budget' && (limit === 'turnsPerCall' || limit === 'usdPerCall') ? limit : null;
}

export function mayGoOnAfterLimit(tries: AgentStep[], last: AgentStep): boolean {
  return committedBy(last) !== null && tries.filter(perCallLimitOf).length <= FRESH_STARTS_AT_A_LIMIT;
}

import { assumedUsdOf, CAUTIOUS_PRICE } from '../assumed-cost.ts';
import type { Telemetry } from '../views/steps.ts';
import { formatUsd } from './format.ts';

export const CAUTIOUS_PRICE_TEXT = `a cautious $${CAUTIOUS_PRICE.input} a million in and $${CAUTIOUS_PRICE.output} a million out`;

export function howToGivePrice(agents: string[]): string {
  const keys = agents.map((agent) => `agents.${agent}.price`).join(' and ') || "the agent's price";
  return `Set ${keys} in config.yaml, and later calls count at that.`;
}

/** Goes with every figure that holds an assumed amount. Empty if there is none. */
export function assumedCostNote(assumedUsd: number, agents: string[] = []): string {
  if (assumedUsd === 0) return '';
  return `Limits count an estimate of ${formatUsd(assumedUsd)} for tokens with no known price, at ${CAUTIOUS_PRICE_TEXT}. ${howToGivePrice(agents)}`;
}

export function assumedCostNoteFor(calls: (Telemetry & { agent: string })[]): string {
  const unpriced = calls.filter((call) => assumedUsdOf(call) > 0);
  const total = unpriced.reduce((sum, call) => sum + assumedUsdOf(call), 0);
  return assumedCostNote(total, [...new Set(unpriced.map(({ agent }) => agent))]);
}

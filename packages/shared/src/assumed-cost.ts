import type { Telemetry } from './views/steps.ts';

/**
 * Dollars per million tokens of a model with no known price. It is near the dearest that vendors ask, because a limit
 * that stops a run early costs a question, and one that stops it late costs money.
 */
export const CAUTIOUS_PRICE = { input: 10, cachedInput: 1, output: 50 };

/** What limits count for those of a call's tokens that have no known price. It is never shown as a cost. */
export function assumedUsdOf(call: Telemetry): number {
  const tokens = call.costUsd === null ? call : call.unpriced;
  if (!tokens) return 0;
  const { input, cachedInput, output } = CAUTIOUS_PRICE;
  const cached = Math.min(tokens.cachedTokens, tokens.inputTokens);
  return ((tokens.inputTokens - cached) * input + cached * cachedInput + tokens.outputTokens * output) / 1e6;
}

/** What a call counts against every limit in dollars. */
export const countedUsdOf = (call: Telemetry): number => (call.costUsd ?? 0) + assumedUsdOf(call);

/** Whether `costUsd` is less than the call's whole cost. */
export const lacksCost = (call: Pick<Telemetry, 'costUsd' | 'unpriced'>): boolean =>
  call.costUsd === null || call.unpriced !== undefined;

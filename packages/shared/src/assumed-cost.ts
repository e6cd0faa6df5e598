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

/** For a call that ended in the middle of its work. One that had not begun to spend stays as it is. */
export const cutOff = (call: Telemetry): Telemetry => (call.costUsd ? { ...call, unreported: true } : call);

/** Whether `costUsd` may be less than the call's whole cost. */
export const lacksCost = (call: Pick<Telemetry, 'costUsd' | 'unpriced' | 'unreported'>): boolean =>
  call.costUsd === null || call.unpriced !== undefined || call.unreported === true;

import type { Price, Telemetry } from '@countersign/shared';
import type { PriceTable } from './price-table.ts';
import { addTokens, hasTokens, NO_TOKENS, type Tokens } from './tokens.ts';

export interface ReportedUsage {
  tokens: Tokens;
  model?: string | undefined;
  /** The cost that the CLI reported, if any. */
  costUsd?: number | undefined;
}

export interface Pricing {
  price: Price | undefined;
  table: PriceTable | null;
  baselineModel: string | null;
}

/** An amount in dollars is null as long as no part of it is known. */
export interface PricedUsage {
  tokens: Tokens;
  usd: number | null;
  /** True if the cost comes from the price table, or leaves out usage that has no price. */
  estimated: boolean;
  savedUsd: number | null;
}

export const NO_USAGE: PricedUsage = { tokens: NO_TOKENS, usd: null, estimated: false, savedUsd: null };

function cost(
  { tokens, model, costUsd }: ReportedUsage,
  pricing: Pricing,
  requests: number,
): Pick<PricedUsage, 'usd' | 'estimated'> {
  // Under a subscription the CLI reports a cost of zero. Such tokens are priced as if it had reported none.
  if (costUsd || !hasTokens(tokens)) return { usd: costUsd ?? null, estimated: false };
  const { price, table } = pricing;
  if (price) return { usd: (tokens.input * price.input + tokens.output * price.output) / 1e6, estimated: false };
  const listed = model ? (table?.cost(model, tokens, requests) ?? null) : null;
  if (listed !== null) return { usd: listed, estimated: true };
  return { usd: costUsd ?? null, estimated: costUsd === undefined };
}

export function priceUsage(usage: ReportedUsage, pricing: Pricing, requests = 1): PricedUsage {
  const { usd, estimated } = cost(usage, pricing, requests);
  const { table, baselineModel } = pricing;
  const baseline =
    table && baselineModel && hasTokens(usage.tokens) ? table.cost(baselineModel, usage.tokens, requests) : null;
  return { tokens: usage.tokens, usd, estimated, savedUsd: baseline === null || usd === null ? null : baseline - usd };
}

const sumKnown = (a: number | null, b: number | null): number | null => (a === null ? b : a + (b ?? 0));

export const addUsage = (a: PricedUsage, b: PricedUsage): PricedUsage => ({
  tokens: addTokens(a.tokens, b.tokens),
  usd: sumKnown(a.usd, b.usd),
  estimated: a.estimated || b.estimated,
  savedUsd: sumKnown(a.savedUsd, b.savedUsd),
});

/** Keeps binary fractions out of the ledger: 0.1 and 0.2 make 0.3. */
const rounded = (usd: number | null): number | null => (usd === null ? null : Number(usd.toFixed(10)));

type SpendFigures = Pick<
  Telemetry,
  'inputTokens' | 'cachedTokens' | 'outputTokens' | 'costUsd' | 'costEstimated' | 'savedUsd'
>;

export const spendFigures = ({ tokens, usd, estimated, savedUsd }: PricedUsage): SpendFigures => ({
  inputTokens: tokens.input,
  cachedTokens: tokens.cacheRead,
  outputTokens: tokens.output,
  costUsd: rounded(usd),
  costEstimated: estimated && usd !== null,
  savedUsd: rounded(savedUsd),
});

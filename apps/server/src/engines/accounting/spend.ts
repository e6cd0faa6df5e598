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
  /** Those of the tokens that `usd` leaves out. */
  unpriced: Tokens;
  /** True if the cost comes from the price table, or leaves out usage that has no price. */
  estimated: boolean;
  savedUsd: number | null;
}

export const NO_USAGE: PricedUsage = {
  tokens: NO_TOKENS,
  usd: null,
  unpriced: NO_TOKENS,
  estimated: false,
  savedUsd: null,
};

function cost(
  { tokens, model, costUsd }: ReportedUsage,
  pricing: Pricing,
  requests: number,
): Pick<PricedUsage, 'usd' | 'estimated'> {
  // A CLI reports zero under a subscription, and for a model that it does not know. That counts as no report.
  if (costUsd || !hasTokens(tokens)) return { usd: costUsd ?? null, estimated: false };
  const { price, table } = pricing;
  if (price) return { usd: (tokens.input * price.input + tokens.output * price.output) / 1e6, estimated: false };
  const listed = model ? (table?.cost(model, tokens, requests) ?? null) : null;
  return { usd: listed, estimated: true };
}

export function priceUsage(usage: ReportedUsage, pricing: Pricing, requests = 1): PricedUsage {
  const { usd, estimated } = cost(usage, pricing, requests);
  const { table, baselineModel } = pricing;
  const baseline =
    table && baselineModel && hasTokens(usage.tokens) ? table.cost(baselineModel, usage.tokens, requests) : null;
  const unpriced = usd === null ? usage.tokens : NO_TOKENS;
  return {
    tokens: usage.tokens,
    usd,
    unpriced,
    estimated,
    savedUsd: baseline === null || usd === null ? null : baseline - usd,
  };
}

const sumKnown = (a: number | null, b: number | null): number | null => (a === null ? b : a + (b ?? 0));

export const addUsage = (a: PricedUsage, b: PricedUsage): PricedUsage => ({
  tokens: addTokens(a.tokens, b.tokens),
  usd: sumKnown(a.usd, b.usd),
  unpriced: addTokens(a.unpriced, b.unpriced),
  estimated: a.estimated || b.estimated,
  savedUsd: sumKnown(a.savedUsd, b.savedUsd),
});

/** Keeps binary fractions out of the ledger: 0.1 and 0.2 make 0.3. */
const rounded = (usd: number | null): number | null => (usd === null ? null : Number(usd.toFixed(10)));

type TokenFigures = Pick<Telemetry, 'inputTokens' | 'cachedTokens' | 'outputTokens'>;
type SpendFigures = TokenFigures & Pick<Telemetry, 'costUsd' | 'costEstimated' | 'unpriced' | 'savedUsd'>;

const tokenFigures = ({ input, cacheRead, output }: Tokens): TokenFigures => ({
  inputTokens: input,
  cachedTokens: cacheRead,
  outputTokens: output,
});

export function spendFigures({ tokens, usd, unpriced, estimated, savedUsd }: PricedUsage): SpendFigures {
  // A zero for one part says nothing of the cost of the rest.
  const costUsd = usd === 0 && hasTokens(unpriced) ? null : rounded(usd);
  return {
    ...tokenFigures(tokens),
    costUsd,
    costEstimated: estimated && costUsd !== null,
    ...(costUsd !== null && hasTokens(unpriced) && { unpriced: tokenFigures(unpriced) }),
    savedUsd: rounded(savedUsd),
  };
}

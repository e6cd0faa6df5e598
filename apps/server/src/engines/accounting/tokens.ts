/** `input` includes the cached tokens, read and written. */
export type Tokens = { input: number; cacheRead: number; cacheWrite: number; output: number };

export const NO_TOKENS: Tokens = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0 };

function combine(a: Tokens, b: Partial<Tokens>, operation: (left: number, right: number) => number): Tokens {
  return {
    input: operation(a.input, b.input ?? 0),
    cacheRead: operation(a.cacheRead, b.cacheRead ?? 0),
    cacheWrite: operation(a.cacheWrite, b.cacheWrite ?? 0),
    output: operation(a.output, b.output ?? 0),
  };
}

export const addTokens = (a: Tokens, b: Tokens): Tokens => combine(a, b, (left, right) => left + right);

/** How far a running total has grown. */
export const tokensSince = (total: Tokens, before: Partial<Tokens>): Tokens =>
  combine(total, before, (now, then) => Math.max(0, now - then));

export const hasTokens = (tokens: Tokens): boolean => tokens.input + tokens.output > 0;

/** For the CLIs whose input count leaves the cache out. */
export const withCacheIncluded = (tokens: Tokens): Tokens => ({
  ...tokens,
  input: tokens.input + tokens.cacheRead + tokens.cacheWrite,
});

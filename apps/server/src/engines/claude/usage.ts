import { LRUCache } from 'lru-cache';
import type { Meter } from '../accounting/meter.ts';
import { addTokens, hasTokens, NO_TOKENS, type Tokens, tokensSince } from '../accounting/tokens.ts';
import type { ClaudeMessage, ClaudeResult } from './events.ts';

/** Must exceed the number of requests that can be in flight at once, those of subagents included. */
const REQUESTS_REMEMBERED = 256;

/** Counts each request once, though Claude Code repeats its usage with every block, and sums across resumes. */
export class ClaudeUsage {
  private readonly requests = new LRUCache<string, { tokens: Tokens; model: string | undefined }>({
    max: REQUESTS_REMEMBERED,
  });

  constructor(
    private readonly meter: Meter,
    /** The conversation's sums at its last result. */
    public totals: Record<string, number>,
  ) {}

  request({ id, model, usage = NO_TOKENS }: Pick<ClaudeMessage, 'id' | 'model' | 'usage'>): void {
    const known = this.requests.get(id);
    if (known) {
      const more = tokensSince(usage, known.tokens);
      known.tokens = addTokens(known.tokens, more);
      if (hasTokens(more)) this.meter.add({ tokens: more, model: known.model });
      return;
    }
    this.requests.set(id, { tokens: usage, model });
    this.meter.addTurn({ tokens: usage, model });
  }

  result({ modelUsage, model_usage_since_last_result: increments }: ClaudeResult): void {
    if (!modelUsage) return;
    const tokens = modelUsage.map((usage) => usage.tokens).reduce(addTokens, NO_TOKENS);
    const usd = modelUsage.reduce((sum, usage) => sum + usage.costUsd, 0);
    const grown = { tokens: tokensSince(tokens, this.totals), costUsd: Math.max(0, usd - (this.totals.usd ?? 0)) };
    // Older releases of Claude Code report only totals, and some of them restart those from zero at a resume.
    const cumulative = grown.tokens.input >= this.meter.runningTokens.input;
    const usages = increments ?? (cumulative ? [grown] : modelUsage);
    this.meter.replaceWithTotals(usages.map((usage) => ({ ...usage, costUsd: usage.costUsd || undefined })));
    this.totals = { ...tokens, usd };
  }
}

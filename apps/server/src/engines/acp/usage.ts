import type { UsageUpdate } from '@agentclientprotocol/sdk';
import type { Meter } from '../accounting/meter.ts';
import { hasTokens, NO_TOKENS, type Tokens } from '../accounting/tokens.ts';

/** Counts what the protocol tells of a call's usage. All of it is optional, and what is not told stays unknown. */
export class AcpUsage {
  private usd = 0;
  private awaitsRequest = true;

  constructor(
    private readonly meter: Meter,
    /** The conversation's cost so far, under `usd`. */
    public totals: Record<string, number>,
  ) {}

  /** The protocol does not report requests to the model. One is counted for the first output after each tool. */
  noteOutput(): void {
    if (this.awaitsRequest) this.meter.addTurn({ tokens: NO_TOKENS });
    this.awaitsRequest = false;
  }

  noteToolEnd(): void {
    this.awaitsRequest = true;
  }

  update({ used, size, cost }: UsageUpdate): void {
    if (size > 0) this.meter.setContextWindow(size);
    if (used > 0) this.meter.setContextTokens(used);
    // Zero is what an agent says under a subscription, and of a model that it has no price for.
    const total = cost?.currency.toUpperCase() === 'USD' && cost.amount > 0 ? cost.amount : null;
    const before = this.totals.usd ?? 0;
    // The cost is the session's, though some agents count from zero again after a resume.
    const grown = total === null ? 0 : total - (total >= before ? before : 0);
    if (total !== null) this.totals = { usd: total };
    this.usd += grown;
    this.meter.add({ tokens: NO_TOKENS, costUsd: grown || undefined });
  }

  endTurn(tokens: Tokens): void {
    if (hasTokens(tokens)) this.meter.replaceWithTotals([{ tokens, costUsd: this.usd || undefined }]);
  }
}

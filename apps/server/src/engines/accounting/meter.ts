import type { Telemetry } from '@countersign/shared';
import { clip } from '@countersign/shared/wording';
import type { CallContext, CallHost } from '../engine.ts';
import { shortSubject, type ToolUse } from '../stream/tools.ts';
import { loadPriceTable } from './price-table.ts';
import {
  addUsage,
  NO_USAGE,
  type PricedUsage,
  type Pricing,
  priceUsage,
  type ReportedUsage,
  spendFigures,
} from './spend.ts';
import { hasTokens, type Tokens } from './tokens.ts';

const MAX_FILES_COUNTED = 10_000;

/** Counts and prices what one call uses, and tells the host as it does. */
export class Meter {
  private readonly files = { read: new Set<string>(), write: new Set<string>() };
  /**
   * `stated` holds the totals that the CLI has reported. `running` holds the requests counted one by one since then.
   */
  private stated = NO_USAGE;
  private running = NO_USAGE;
  private runningRequests = 0;
  private accounted = false;
  private missesRequest = false;
  private model: string | undefined;
  private turns = 0;
  private toolCalls = 0;
  private lastTool: string | null = null;
  private contextTokens: number | null = null;
  private reportedWindow: number | null = null;

  private constructor(
    private readonly context: CallContext,
    private readonly host: CallHost,
    private readonly pricing: Pricing,
  ) {
    this.model = context.work.agent.model;
  }

  static async open(context: CallContext, host: CallHost, { cliReportsModel = true } = {}): Promise<Meter> {
    const { agent, baselineModel } = context.work;
    const modelKnown = agent.model !== undefined || cliReportsModel;
    const needsTable = baselineModel !== null || (modelKnown && !(agent.price && agent.contextWindow));
    return new Meter(context, host, {
      price: agent.price,
      baselineModel,
      table: needsTable ? await loadPriceTable() : null,
    });
  }

  /** The tokens counted since the CLI last reported totals. */
  get runningTokens(): Tokens {
    return this.running.tokens;
  }

  /** Whether the model has done anything yet. */
  get started(): boolean {
    return this.turns + this.toolCalls > 0;
  }

  setModel(model: string | undefined): void {
    this.model = model || this.model;
  }

  /** One request to the model. */
  addTurn(usage: ReportedUsage): void {
    this.turns += 1;
    this.runningRequests += 1;
    this.add(usage);
  }

  /** Adds usage without counting a turn, as when a request that was already counted reports more tokens. */
  add(usage: ReportedUsage): void {
    this.running = addUsage(this.running, this.price(usage, 1));
    this.host.usageChanged();
  }

  /** Takes the totals that the CLI reports for each model, in place of what was counted since its last totals. */
  replaceWithTotals(usages: ReportedUsage[]): void {
    for (const usage of usages) this.stated = addUsage(this.stated, this.price(usage, this.runningRequests || 1));
    this.running = NO_USAGE;
    this.runningRequests = 0;
    this.markComplete();
  }

  /**
   * Called when the CLI has reported all its requests. If there were none, the cost is then zero instead of unknown.
   */
  markComplete(): void {
    this.accounted = true;
    this.host.usageChanged();
  }

  /** Called when the CLI may drop a request without reporting its tokens. */
  markIncomplete(): void {
    this.missesRequest = true;
  }

  setContextTokens(tokens: number): void {
    this.contextTokens = tokens;
  }

  setContextWindow(tokens: number | undefined): void {
    this.reportedWindow = tokens || this.reportedWindow;
  }

  addToolCall({ name, subject, effect }: ToolUse): void {
    const target = shortSubject(subject, this.context.worktree);
    this.toolCalls += 1;
    this.lastTool = `${clip(name, 100)} ${target}`.trim();
    if (effect !== 'other' && this.files[effect].size < MAX_FILES_COUNTED) this.files[effect].add(target);
    this.host.addToTranscript('tool', this.lastTool);
    this.host.usageChanged();
  }

  telemetry(): Telemetry {
    const spend = addUsage(this.stated, this.running);
    const free = this.accounted && spend.usd === null && !hasTokens(spend.tokens);
    return {
      model: this.model ?? null,
      turns: this.turns,
      toolCalls: this.toolCalls,
      filesRead: this.files.read.size,
      filesWritten: this.files.write.size,
      lastTool: this.lastTool,
      contextPercent: this.contextPercent(),
      ...spendFigures(free ? { ...spend, usd: 0 } : spend),
      ...(this.missesRequest && { unreported: true }),
    };
  }

  private price(usage: ReportedUsage, requests: number): PricedUsage {
    return priceUsage({ ...usage, model: usage.model || this.model }, this.pricing, requests);
  }

  private contextPercent(): number | null {
    if (this.contextTokens === null) return null;
    const window =
      this.reportedWindow ??
      this.context.work.agent.contextWindow ??
      (this.model ? this.pricing.table?.contextWindow(this.model) : null);
    return window ? Math.min(100, Math.round((1000 * this.contextTokens) / window) / 10) : null;
  }
}

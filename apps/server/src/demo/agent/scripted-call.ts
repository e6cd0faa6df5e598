import { setTimeout as sleep } from 'node:timers/promises';
import { CONTEXT_WINDOW, SCRIPTED_AGENTS } from '../agents.ts';

const TURN_MS = 400;
const OPENING_TOKENS = 14_000;

/** One call of a scripted agent: what it was asked, and methods that print the `command` engine's events. */
export class ScriptedCall {
  readonly role = process.env.COUNTERSIGN_ROLE ?? '';
  readonly lens = process.env.COUNTERSIGN_LENS || undefined;
  readonly task = process.env.COUNTERSIGN_TASK || undefined;
  readonly head = process.env.COUNTERSIGN_HEAD ?? '';
  turnMs = TURN_MS;
  #contextTokens = OPENING_TOKENS;

  constructor(
    readonly agent: string,
    readonly brief: string,
  ) {}

  emit(event: { type: string; [field: string]: unknown }): void {
    process.stdout.write(`${JSON.stringify(event)}\n`);
  }

  /** The ids such as F-3 that the brief names, lowest first. */
  idsInBrief(prefix: 'AC' | 'F'): string[] {
    const ids = new Set(this.brief.match(new RegExp(`\\b${prefix}-\\d+`, 'g')));
    return [...ids].sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
  }

  say(text: string): Promise<void> {
    this.emit({ type: 'text', text });
    return this.#endTurn(text);
  }

  /** `material` is what the tool read or wrote. */
  useTool(name: string, summary: string, material: string): Promise<void> {
    this.emit({ type: 'tool', name, summary });
    return this.#endTurn(material);
  }

  /** The figures are made up, but grow as a real conversation's do. */
  async #endTurn(material: string): Promise<void> {
    const inputTokens = this.#contextTokens;
    const outputTokens = 180 + Math.round(material.length / 3);
    const { input = 0, output = 0 } = SCRIPTED_AGENTS[this.agent]?.usdPerMillion ?? {};
    const costUsd = (inputTokens * input + outputTokens * output) / 1e6;
    this.#contextTokens += outputTokens + 450;
    const context = { contextTokens: this.#contextTokens, contextWindow: CONTEXT_WINDOW };
    this.emit({ type: 'usage', inputTokens, outputTokens, costUsd, ...context });
    await sleep(this.turnMs);
  }
}

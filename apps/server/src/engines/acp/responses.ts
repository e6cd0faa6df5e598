// The SDK checks an agent's requests and notifications, but passes its responses on as they come.
import { RequestError } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import type { Tokens } from '../accounting/tokens.ts';
import type { FailureReport } from '../failures/classify.ts';
import { classOfWording } from '../failures/wording.ts';
import { listOf, maybe, NumberOrZero, TextOrEmpty } from '../stream/events.ts';

const AUTH_REQUIRED = -32000;

export const Initialized = z.object({
  protocolVersion: maybe(z.number()),
  agentCapabilities: maybe(
    z.object({
      loadSession: maybe(z.boolean()),
      sessionCapabilities: maybe(z.object({ resume: maybe(z.object({})) })),
    }),
  ),
});

const ConfigOption = z.object({ id: z.string(), category: maybe(z.string()), currentValue: maybe(z.string()) });
export type ConfigOption = z.infer<typeof ConfigOption>;

export const Session = z
  .object({
    sessionId: maybe(z.string().min(1).max(1000)),
    configOptions: listOf(ConfigOption),
    /** How agents offered their models before the protocol had options. */
    models: maybe(z.object({ currentModelId: z.string() })),
  })
  .catch({ configOptions: [] });
export type Session = z.infer<typeof Session>;

/** Agents differ on whether `inputTokens` includes the cache, and `outputTokens` the reasoning. */
const Usage = z
  .object({
    totalTokens: NumberOrZero,
    inputTokens: NumberOrZero,
    outputTokens: NumberOrZero,
    thoughtTokens: NumberOrZero,
    cachedReadTokens: NumberOrZero,
    cachedWriteTokens: NumberOrZero,
  })
  .transform((usage): Tokens => {
    const { totalTokens, inputTokens, outputTokens, cachedReadTokens, cachedWriteTokens } = usage;
    const surplus = Math.max(0, totalTokens - inputTokens - outputTokens);
    const cached = Math.min(surplus, cachedReadTokens + cachedWriteTokens);
    return {
      input: inputTokens + cached,
      cacheRead: cachedReadTokens,
      cacheWrite: cachedWriteTokens,
      output: outputTokens + Math.min(surplus - cached, usage.thoughtTokens),
    };
  });

export const TurnEnd = z.object({ stopReason: TextOrEmpty, usage: maybe(Usage) }).catch({ stopReason: '' });

export function failureOfStop(stopReason: string): FailureReport | null {
  if (stopReason === 'end_turn') return null;
  if (stopReason === 'max_tokens') return { class: 'context_overflow', message: 'The agent ran out of tokens.' };
  return { class: 'crashed', message: `The agent ended its turn early, with the reason "${stopReason}".` };
}

/** An SDK says only "Internal error" of an exception, and puts its words here. */
const Details = z
  .union([
    z.string(),
    z
      .object({ details: TextOrEmpty, message: TextOrEmpty, error: TextOrEmpty })
      .transform(({ details, message, error }) => details || message || error),
  ])
  .catch('');

export function failureOfError(error: unknown): FailureReport {
  if (!(error instanceof RequestError))
    return { class: 'crashed', message: error instanceof Error ? error.message : String(error) };
  // That prefix comes with every cause, and would be read as a provider's passing trouble.
  const stated = error.message.replace(/^Internal error:?\s*/, '');
  const details = Details.parse(error.data);
  const message = stated.includes(details) ? stated : [stated, details].filter(Boolean).join(': ');
  // Some agents use this code for any refusal, and some give the provider's HTTP status as the code.
  if (error.code === AUTH_REQUIRED && classOfWording(message) === null) return { class: 'auth', message };
  return { message, status: error.code >= 400 && error.code < 600 ? error.code : undefined };
}

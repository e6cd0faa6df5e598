import { z } from 'zod';
import type { Tokens } from '../accounting/tokens.ts';
import { maybe, NumberOrZero, TextOrEmpty } from '../stream/events.ts';
import { ToolSubject } from '../stream/tools.ts';

/** Thinking is billed as output, and is counted only in the total. */
const tokensOf = (input: number, cached: number, output: number, total: number): Tokens => ({
  input,
  cacheRead: cached,
  cacheWrite: 0,
  output: Math.max(output, total - input),
});

const ModelStats = z
  .object({ input_tokens: NumberOrZero, cached: NumberOrZero, output_tokens: NumberOrZero, total_tokens: NumberOrZero })
  .transform((stats) => tokensOf(stats.input_tokens, stats.cached, stats.output_tokens, stats.total_tokens));

const GeminiResult = z.object({
  type: z.literal('result'),
  status: TextOrEmpty,
  error: maybe(z.object({ message: TextOrEmpty })),
  stats: maybe(z.object({ models: z.record(z.string(), ModelStats) })),
});
export type GeminiResult = z.infer<typeof GeminiResult>;

export const GeminiEvent = z.discriminatedUnion('type', [
  z.object({ type: z.literal('init'), timestamp: TextOrEmpty, session_id: TextOrEmpty, model: maybe(z.string()) }),
  z.object({ type: z.literal('message'), role: z.literal('assistant'), content: TextOrEmpty }),
  z.object({ type: z.literal('tool_use'), tool_name: z.string(), parameters: ToolSubject }),
  z.object({ type: z.literal('tool_result') }),
  z.object({ type: z.literal('error'), severity: TextOrEmpty, message: TextOrEmpty }),
  GeminiResult,
]);

/** A reply of the model, as the session log records it. */
export const LoggedReply = z.object({
  id: z.string(),
  timestamp: z.string(),
  model: maybe(z.string()),
  tokens: z
    .object({ input: NumberOrZero, cached: NumberOrZero, output: NumberOrZero, total: NumberOrZero })
    .transform(({ input, cached, output, total }) => tokensOf(input, cached, output, total)),
});
export type LoggedReply = z.infer<typeof LoggedReply>;

import { z } from 'zod';
import type { Tokens } from '../accounting/tokens.ts';
import { Amount, maybe, Words } from '../stream/events.ts';
import { ToolSubject } from '../stream/tools.ts';

/** Thinking is billed as output, and is counted only in the total. */
const tokensOf = (input: number, cached: number, output: number, total: number): Tokens => ({
  input,
  cacheRead: cached,
  cacheWrite: 0,
  output: Math.max(output, total - input),
});

const ModelStats = z
  .object({ input_tokens: Amount, cached: Amount, output_tokens: Amount, total_tokens: Amount })
  .transform((stats) => tokensOf(stats.input_tokens, stats.cached, stats.output_tokens, stats.total_tokens));

const Result = z.object({
  type: z.literal('result'),
  status: Words,
  error: maybe(z.object({ message: Words })),
  stats: maybe(z.object({ models: z.record(z.string(), ModelStats) })),
});
export type Result = z.infer<typeof Result>;

export const GeminiEvent = z.discriminatedUnion('type', [
  z.object({ type: z.literal('init'), timestamp: Words, session_id: Words, model: maybe(z.string()) }),
  z.object({ type: z.literal('message'), role: z.literal('assistant'), content: Words }),
  z.object({ type: z.literal('tool_use'), tool_name: z.string(), parameters: ToolSubject }),
  z.object({ type: z.literal('tool_result') }),
  z.object({ type: z.literal('error'), severity: Words, message: Words }),
  Result,
]);

/** A reply of the model, as the session log records it. */
export const LoggedReply = z.object({
  id: z.string(),
  timestamp: z.string(),
  model: maybe(z.string()),
  tokens: z
    .object({ input: Amount, cached: Amount, output: Amount, total: Amount })
    .transform(({ input, cached, output, total }) => tokensOf(input, cached, output, total)),
});
export type LoggedReply = z.infer<typeof LoggedReply>;

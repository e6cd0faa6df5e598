import { z } from 'zod';
import { withCacheIncluded } from '../accounting/tokens.ts';
import { Amount, listOf, maybe, Words } from '../stream/events.ts';

const text = maybe(z.string());
const number = maybe(z.number());

const RequestUsage = z
  .object({
    input_tokens: Amount,
    cache_read_input_tokens: Amount,
    cache_creation_input_tokens: Amount,
    output_tokens: Amount,
  })
  .transform((usage) =>
    withCacheIncluded({
      input: usage.input_tokens,
      cacheRead: usage.cache_read_input_tokens,
      cacheWrite: usage.cache_creation_input_tokens,
      output: usage.output_tokens,
    }),
  );

const ModelUsage = z
  .object({
    inputTokens: Amount,
    cacheReadInputTokens: Amount,
    cacheCreationInputTokens: Amount,
    outputTokens: Amount,
    costUSD: Amount,
  })
  .transform((usage) => ({
    tokens: withCacheIncluded({
      input: usage.inputTokens,
      cacheRead: usage.cacheReadInputTokens,
      cacheWrite: usage.cacheCreationInputTokens,
      output: usage.outputTokens,
    }),
    costUsd: usage.costUSD,
  }));
const UsageByModel = z
  .record(z.string(), ModelUsage)
  .transform((models) => Object.entries(models).map(([model, usage]) => ({ model, ...usage })));

const Block = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: Words }),
  z.object({ type: z.literal('tool_use'), name: z.string(), input: z.unknown() }),
]);

const Message = z.object({ id: Words, model: text, usage: maybe(RequestUsage), content: listOf(Block) });
export type Message = z.infer<typeof Message>;

const Assistant = z.object({ type: z.literal('assistant'), message: Message, parent_tool_use_id: text, error: text });
export type Assistant = z.infer<typeof Assistant>;

const Result = z.object({
  type: z.literal('result'),
  subtype: Words,
  is_error: z.boolean().catch(false),
  result: Words,
  errors: listOf(z.string()),
  structured_output: z.unknown().optional(),
  terminal_reason: text,
  startup_failure_reason: text,
  api_error: text,
  api_error_status: number,
  modelUsage: maybe(UsageByModel),
  model_usage_since_last_result: maybe(UsageByModel),
});
export type Result = z.infer<typeof Result>;

const RateLimit = z.object({ status: Words, resetsAt: number, rateLimitType: Words });
export type RateLimit = z.infer<typeof RateLimit>;

export const ClaudeEvent = z.discriminatedUnion('type', [
  z.discriminatedUnion('subtype', [
    z.object({ type: z.literal('system'), subtype: z.literal('init'), session_id: text, model: text }),
    z.object({ type: z.literal('system'), subtype: z.literal('api_retry'), error: Words, error_status: number }),
  ]),
  z.object({
    type: z.literal('stream_event'),
    parent_tool_use_id: text,
    event: z.discriminatedUnion('type', [
      z.object({ type: z.literal('message_start'), message: Message }),
      z.object({ type: z.literal('message_delta'), usage: RequestUsage }),
    ]),
  }),
  z.object({ type: z.literal('user'), isReplay: z.literal(true) }),
  z.object({ type: z.literal('rate_limit_event'), rate_limit_info: RateLimit }),
  z.object({
    type: z.literal('control_response'),
    response: z.object({ response: z.object({ maxTokens: z.number() }) }),
  }),
  Assistant,
  Result,
]);

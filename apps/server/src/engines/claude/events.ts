import { z } from 'zod';
import { withCacheIncluded } from '../accounting/tokens.ts';
import { listOf, maybe, NumberOrZero, TextOrEmpty } from '../stream/events.ts';

const text = maybe(z.string());
const number = maybe(z.number());

const RequestUsage = z
  .object({
    input_tokens: NumberOrZero,
    cache_read_input_tokens: NumberOrZero,
    cache_creation_input_tokens: NumberOrZero,
    output_tokens: NumberOrZero,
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
    inputTokens: NumberOrZero,
    cacheReadInputTokens: NumberOrZero,
    cacheCreationInputTokens: NumberOrZero,
    outputTokens: NumberOrZero,
    costUSD: NumberOrZero,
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
  z.object({ type: z.literal('text'), text: TextOrEmpty }),
  z.object({ type: z.literal('tool_use'), name: z.string(), input: z.unknown() }),
]);

const ClaudeMessage = z.object({ id: TextOrEmpty, model: text, usage: maybe(RequestUsage), content: listOf(Block) });
export type ClaudeMessage = z.infer<typeof ClaudeMessage>;

const AssistantEvent = z.object({
  type: z.literal('assistant'),
  message: ClaudeMessage,
  parent_tool_use_id: text,
  error: text,
});
export type AssistantEvent = z.infer<typeof AssistantEvent>;

const ClaudeResult = z.object({
  type: z.literal('result'),
  subtype: TextOrEmpty,
  is_error: z.boolean().catch(false),
  result: TextOrEmpty,
  errors: listOf(z.string()),
  structured_output: z.unknown().optional(),
  terminal_reason: text,
  startup_failure_reason: text,
  api_error: text,
  api_error_status: number,
  modelUsage: maybe(UsageByModel),
  model_usage_since_last_result: maybe(UsageByModel),
});
export type ClaudeResult = z.infer<typeof ClaudeResult>;

const RateLimit = z.object({ status: TextOrEmpty, resetsAt: number, rateLimitType: TextOrEmpty });
export type RateLimit = z.infer<typeof RateLimit>;

const PermissionRequest = z.object({
  subtype: z.literal('can_use_tool'),
  tool_name: TextOrEmpty,
  input: z.record(z.string(), z.unknown()).catch({}),
  decision_reason_type: text,
});
export type PermissionRequest = z.infer<typeof PermissionRequest>;

export const ClaudeEvent = z.discriminatedUnion('type', [
  z.discriminatedUnion('subtype', [
    z.object({ type: z.literal('system'), subtype: z.literal('init'), session_id: text, model: text }),
    z.object({ type: z.literal('system'), subtype: z.literal('api_retry'), error: TextOrEmpty, error_status: number }),
  ]),
  z.object({
    type: z.literal('stream_event'),
    parent_tool_use_id: text,
    event: z.discriminatedUnion('type', [
      z.object({ type: z.literal('message_start'), message: ClaudeMessage }),
      z.object({ type: z.literal('message_delta'), usage: RequestUsage }),
    ]),
  }),
  z.object({ type: z.literal('user'), isReplay: z.literal(true) }),
  z.object({ type: z.literal('rate_limit_event'), rate_limit_info: RateLimit }),
  z.object({
    type: z.literal('control_response'),
    response: z.object({ response: z.object({ maxTokens: z.number() }) }),
  }),
  z.object({ type: z.literal('control_request'), request_id: z.string(), request: PermissionRequest }),
  AssistantEvent,
  ClaudeResult,
]);

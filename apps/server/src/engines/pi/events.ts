import { z } from 'zod';
import { withCacheIncluded } from '../accounting/tokens.ts';
import { listOf, maybe, NumberOrZero, TextOrEmpty } from '../stream/events.ts';
import { ToolSubject } from '../stream/tools.ts';

const text = maybe(z.string());

const PiReply = z.object({
  role: z.literal('assistant'),
  model: text,
  stopReason: TextOrEmpty,
  errorMessage: TextOrEmpty,
  content: listOf(z.object({ type: z.literal('text'), text: TextOrEmpty })),
  usage: maybe(
    z
      .object({
        input: NumberOrZero,
        cacheRead: NumberOrZero,
        cacheWrite: NumberOrZero,
        output: NumberOrZero,
        cost: maybe(z.object({ total: NumberOrZero })),
      })
      // pi prices a model that it does not know at zero.
      .transform(({ cost, ...tokens }) => ({ tokens: withCacheIncluded(tokens), costUsd: cost?.total || undefined })),
  ),
});
export type PiReply = z.infer<typeof PiReply>;

const PiResponse = z.object({
  type: z.literal('response'),
  id: text,
  success: z.boolean(),
  error: TextOrEmpty,
  data: maybe(
    z.object({
      sessionId: text,
      model: maybe(z.object({ id: text, contextWindow: maybe(z.number()) })),
      isStreaming: z.boolean().catch(false),
      pendingMessageCount: NumberOrZero,
    }),
  ),
});
export type PiResponse = z.infer<typeof PiResponse>;

export const PiEvent = z.discriminatedUnion('type', [
  // Usage is taken from this event alone, as four others repeat it.
  z.object({ type: z.literal('message_end'), message: PiReply }),
  z.object({ type: z.literal('tool_execution_start'), toolName: z.string(), args: ToolSubject }),
  z.object({ type: z.literal('auto_retry_start'), attempt: NumberOrZero, errorMessage: TextOrEmpty }),
  z.object({
    type: z.literal('extension_ui_request'),
    id: z.string(),
    method: z.enum(['select', 'confirm', 'input', 'editor']),
  }),
  z.object({ type: z.literal('agent_start') }),
  z.object({ type: z.literal('agent_end') }),
  PiResponse,
]);

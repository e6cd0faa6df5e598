import { z } from 'zod';
import { withCacheIncluded } from '../accounting/tokens.ts';
import { Amount, listOf, maybe, Words } from '../stream/events.ts';
import { ToolSubject } from '../stream/tools.ts';

const text = maybe(z.string());

const Reply = z.object({
  role: z.literal('assistant'),
  model: text,
  stopReason: Words,
  errorMessage: Words,
  content: listOf(z.object({ type: z.literal('text'), text: Words })),
  usage: maybe(
    z
      .object({
        input: Amount,
        cacheRead: Amount,
        cacheWrite: Amount,
        output: Amount,
        cost: maybe(z.object({ total: Amount })),
      })
      // pi prices a model that it does not know at zero.
      .transform(({ cost, ...tokens }) => ({ tokens: withCacheIncluded(tokens), costUsd: cost?.total || undefined })),
  ),
});
export type Reply = z.infer<typeof Reply>;

const Response = z.object({
  type: z.literal('response'),
  id: text,
  success: z.boolean(),
  error: Words,
  data: maybe(
    z.object({
      sessionId: text,
      model: maybe(z.object({ id: text, contextWindow: maybe(z.number()) })),
      isStreaming: z.boolean().catch(false),
      pendingMessageCount: Amount,
    }),
  ),
});
export type Response = z.infer<typeof Response>;

export const PiEvent = z.discriminatedUnion('type', [
  // Usage is repeated in four other events.
  z.object({ type: z.literal('message_end'), message: Reply }),
  z.object({ type: z.literal('tool_execution_start'), toolName: z.string(), args: ToolSubject }),
  z.object({ type: z.literal('auto_retry_start'), attempt: Amount, errorMessage: Words }),
  z.object({
    type: z.literal('extension_ui_request'),
    id: z.string(),
    method: z.enum(['select', 'confirm', 'input', 'editor']),
  }),
  z.object({ type: z.literal('agent_start') }),
  z.object({ type: z.literal('agent_end') }),
  Response,
]);

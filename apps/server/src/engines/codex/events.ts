import { z } from 'zod';
import { listOf, maybe, NumberOrZero, TextOrEmpty } from '../stream/events.ts';

const text = maybe(z.string());

const TokenCount = z
  .object({
    inputTokens: NumberOrZero,
    cachedInputTokens: NumberOrZero,
    cacheWriteInputTokens: NumberOrZero,
    outputTokens: NumberOrZero,
  })
  .transform((count) => ({
    input: count.inputTokens,
    cacheRead: count.cachedInputTokens,
    cacheWrite: count.cacheWriteInputTokens,
    output: count.outputTokens,
  }));

const TurnError = z.object({
  message: TextOrEmpty,
  additionalDetails: text,
  codexErrorInfo: maybe(z.union([z.string(), z.record(z.string(), z.object({ httpStatusCode: maybe(z.number()) }))])),
});
export type TurnError = z.infer<typeof TurnError>;

const CodexItem = z.object({
  type: z.string(),
  text: TextOrEmpty,
  command: text,
  tool: text,
  query: text,
  commandActions: listOf(z.object({ type: z.string(), command: TextOrEmpty, path: text })),
  changes: listOf(z.object({ path: z.string() })),
});
export type CodexItem = z.infer<typeof CodexItem>;

const LimitWindow = maybe(z.object({ usedPercent: NumberOrZero, resetsAt: NumberOrZero }));

const UsageUpdate = z.object({
  threadId: TextOrEmpty,
  turnId: TextOrEmpty,
  tokenUsage: z.object({ total: TokenCount, last: TokenCount, modelContextWindow: maybe(z.number()) }),
});
export type UsageUpdate = z.infer<typeof UsageUpdate>;

const CodexTurn = z.object({ id: TextOrEmpty, status: TextOrEmpty, error: maybe(TurnError) });
export type CodexTurn = z.infer<typeof CodexTurn>;

const CodexNotification = z.discriminatedUnion('method', [
  z.object({
    method: z.enum(['turn/started', 'turn/completed']),
    params: z.object({ threadId: TextOrEmpty, turn: CodexTurn }),
  }),
  z.object({
    method: z.enum(['item/started', 'item/completed']),
    params: z.object({ threadId: TextOrEmpty, item: CodexItem }),
  }),
  z.object({ method: z.literal('thread/tokenUsage/updated'), params: UsageUpdate }),
  z.object({ method: z.literal('model/rerouted'), params: z.object({ threadId: TextOrEmpty, toModel: text }) }),
  z.object({
    method: z.literal('error'),
    params: z.object({ threadId: TextOrEmpty, error: TurnError, willRetry: z.literal(true) }),
  }),
  z.object({
    method: z.literal('account/rateLimits/updated'),
    params: z.object({ rateLimits: z.object({ primary: LimitWindow, secondary: LimitWindow }) }),
  }),
]);
export type CodexNotification = z.infer<typeof CodexNotification>;

const UserConfig = z.object({
  sandbox_mode: text,
  sandbox_workspace_write: maybe(z.object({ writable_roots: listOf(z.string()) })),
});
export type UserConfig = z.infer<typeof UserConfig>;

/**
 * Without `method`, Codex's response to one of our requests, whose id is that request's method. With `method`, a
 * request from Codex.
 */
const MessageWithId = z.object({
  id: z.union([z.string(), z.number()]),
  method: text,
  error: maybe(z.object({ message: TextOrEmpty })),
  result: maybe(
    z.object({
      config: maybe(UserConfig),
      model: text,
      thread: maybe(z.object({ id: z.string() })),
      data: maybe(z.array(z.object({ skills: listOf(z.object({ name: z.string() })) }))),
    }),
  ),
});
export type MessageWithId = z.infer<typeof MessageWithId>;

export const CodexMessage = z.union([MessageWithId, CodexNotification]);

import { z } from 'zod';
import { Amount, listOf, maybe, Words } from '../stream/events.ts';

const text = maybe(z.string());

const TokenCount = z
  .object({ inputTokens: Amount, cachedInputTokens: Amount, cacheWriteInputTokens: Amount, outputTokens: Amount })
  .transform((count) => ({
    input: count.inputTokens,
    cacheRead: count.cachedInputTokens,
    cacheWrite: count.cacheWriteInputTokens,
    output: count.outputTokens,
  }));

const TurnError = z.object({
  message: Words,
  additionalDetails: text,
  codexErrorInfo: maybe(z.union([z.string(), z.record(z.string(), z.object({ httpStatusCode: maybe(z.number()) }))])),
});
export type TurnError = z.infer<typeof TurnError>;

const Item = z.object({
  type: z.string(),
  text: Words,
  command: text,
  tool: text,
  query: text,
  commandActions: listOf(z.object({ type: z.string(), command: Words, path: text })),
  changes: listOf(z.object({ path: z.string() })),
});
export type Item = z.infer<typeof Item>;

const LimitWindow = maybe(z.object({ usedPercent: Amount, resetsAt: Amount }));

const UsageUpdate = z.object({
  threadId: Words,
  turnId: Words,
  tokenUsage: z.object({ total: TokenCount, last: TokenCount, modelContextWindow: maybe(z.number()) }),
});
export type UsageUpdate = z.infer<typeof UsageUpdate>;

const Turn = z.object({ id: Words, status: Words, error: maybe(TurnError) });
export type Turn = z.infer<typeof Turn>;

const Notification = z.discriminatedUnion('method', [
  z.object({ method: z.enum(['turn/started', 'turn/completed']), params: z.object({ threadId: Words, turn: Turn }) }),
  z.object({ method: z.enum(['item/started', 'item/completed']), params: z.object({ threadId: Words, item: Item }) }),
  z.object({ method: z.literal('thread/tokenUsage/updated'), params: UsageUpdate }),
  z.object({ method: z.literal('model/rerouted'), params: z.object({ threadId: Words, toModel: text }) }),
  z.object({
    method: z.literal('error'),
    params: z.object({ threadId: Words, error: TurnError, willRetry: z.literal(true) }),
  }),
  z.object({
    method: z.literal('account/rateLimits/updated'),
    params: z.object({ rateLimits: z.object({ primary: LimitWindow, secondary: LimitWindow }) }),
  }),
]);
export type Notification = z.infer<typeof Notification>;

const UserConfig = z.object({
  sandbox_mode: text,
  sandbox_workspace_write: maybe(z.object({ writable_roots: listOf(z.string()) })),
});
export type UserConfig = z.infer<typeof UserConfig>;

/** The answer to a request of ours, whose id is its method. With a `method`, it is a request of the server's. */
const Exchange = z.object({
  id: z.union([z.string(), z.number()]),
  method: text,
  error: maybe(z.object({ message: Words })),
  result: maybe(z.object({ config: maybe(UserConfig), model: text, thread: maybe(z.object({ id: z.string() })) })),
});
export type Exchange = z.infer<typeof Exchange>;

export const CodexMessage = z.union([Exchange, Notification]);

import { z } from 'zod';
import { FailureClass } from '../failures/phrases.ts';
import { maybe, NumberOrZero, TextOrEmpty } from '../stream/events.ts';

const figure = maybe(z.number().min(0).max(Number.MAX_SAFE_INTEGER));

export const CommandEvent = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('conversation'),
    id: maybe(
      z
        .string()
        .min(1)
        .max(1000)
        .regex(/^[^\0]*$/),
    ),
  }),
  z.object({ type: z.literal('text'), text: TextOrEmpty }),
  z.object({ type: z.literal('tool'), name: z.string().min(1).catch('tool'), summary: TextOrEmpty }),
  z.object({
    type: z.literal('usage'),
    inputTokens: NumberOrZero,
    cachedTokens: NumberOrZero,
    outputTokens: NumberOrZero,
    costUsd: figure,
    contextTokens: figure,
    contextWindow: figure,
  }),
  z.object({
    type: z.literal('error'),
    message: TextOrEmpty,
    class: maybe(FailureClass),
    resetAt: maybe(z.string().transform(Date.parse).pipe(z.number())),
  }),
  z.object({ type: z.literal('result'), text: TextOrEmpty }),
]);
export type CommandEvent = z.infer<typeof CommandEvent>;

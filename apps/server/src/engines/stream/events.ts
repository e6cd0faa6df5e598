import { z } from 'zod';

// CLIs add and change fields between releases. These schemas give a default for an unexpected value, so that the rest
// of the event is still read.
export const NumberOrZero = z.number().min(0).max(Number.MAX_SAFE_INTEGER).catch(0);
export const TextOrEmpty = z.string().catch('');

export function maybe<T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<T>> {
  return schema.optional().catch(undefined);
}

export function listOf<T extends z.ZodType>(item: T): z.ZodType<z.output<T>[]> {
  return z
    .array(maybe(item))
    .catch([])
    .transform((items) => items.filter((entry) => entry !== undefined) as z.output<T>[]);
}

/** The event on a line, or null where the line holds anything else. */
export function readEvent<T>(line: string, schema: z.ZodType<T>): T | null {
  const text = line.trim();
  if (!text.startsWith('{') || !text.endsWith('}')) return null;
  try {
    return schema.safeParse(JSON.parse(text)).data ?? null;
  } catch {
    // Not JSON, so ordinary output.
    return null;
  }
}

export const jsonLine = (message: object): string => `${JSON.stringify(message)}\n`;

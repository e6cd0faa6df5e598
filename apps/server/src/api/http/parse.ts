import type { z } from 'zod';
import { invalidRequest } from '../../settings/problems.ts';

/** Validates the input of a route that is no procedure, with the same wording. */
export function parseInput<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const result = schema.safeParse(input ?? {});
  if (!result.success) throw invalidRequest(result.error, schema, input);
  return result.data;
}

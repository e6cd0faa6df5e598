import { isMapping } from '@countersign/shared';
import { z } from 'zod';

export type KeyPath = readonly PropertyKey[];

/** The schema without the wrappers that make it optional, give it a default or preprocess its input. */
export function bare(schema: z.core.$ZodType): z.core.$ZodType {
  if (schema instanceof z.ZodPipe) return bare(schema.out);
  const wraps =
    schema instanceof z.ZodOptional ||
    schema instanceof z.ZodNullable ||
    schema instanceof z.ZodDefault ||
    schema instanceof z.ZodPrefault;
  return wraps ? bare(schema.unwrap()) : schema;
}

export function schemaAt(root: z.core.$ZodType, path: KeyPath): z.core.$ZodType | undefined {
  const schema = bare(root);
  const [key, ...rest] = path;
  if (key === undefined) return schema;
  if (schema instanceof z.ZodArray) return schemaAt(schema.element, rest);
  if (schema instanceof z.ZodRecord) return schemaAt(schema.valueType, rest);
  if (schema instanceof z.ZodObject && Object.hasOwn(schema.shape, key))
    return schemaAt(schema.shape[String(key)], rest);
  return undefined;
}

export function keysOf(schema: z.core.$ZodType | undefined): string[] {
  return schema instanceof z.ZodObject ? Object.keys(schema.shape) : [];
}

/**
 * Gives keys and choices the schema's own letter case, and takes the quotes off a number. Names that the user chose, and
 * all other text, stay as typed.
 */
export function matchSpelling(value: unknown, root: z.core.$ZodType | undefined): unknown {
  if (!root) return value;
  const schema = bare(root);
  const spelling = (word: string, words: string[]): string =>
    words.find((known) => known.length === word.length && known.toLowerCase() === word.toLowerCase()) ?? word;
  if (typeof value === 'string' && schema instanceof z.ZodEnum) return spelling(value, schema.options.map(String));
  if (typeof value === 'string' && schema instanceof z.ZodNumber && /^\d+(\.\d+)?$/.test(value)) return Number(value);
  if (schema instanceof z.ZodArray)
    return Array.isArray(value)
      ? value.map((item) => matchSpelling(item, schema.element))
      : matchSpelling(value, schema.element);
  if (!isMapping(value)) return value;
  const taken = new Set(Object.keys(value));
  return Object.fromEntries(
    Object.entries(value).map(([typed, item]) => {
      const known = spelling(typed, keysOf(schema));
      // If a key appears in two spellings, the second stays as typed, so that the schema refuses it as unknown.
      const key = taken.has(known) ? typed : known;
      taken.add(key);
      return [key, matchSpelling(item, schemaAt(schema, [key]))];
    }),
  );
}

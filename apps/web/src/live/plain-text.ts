import { stripEscapes } from '@countersign/shared/wording';

/** The same JSON value, with terminal escapes taken out of every string in it. */
export function withoutEscapes<T>(value: T): T {
  if (typeof value === 'string') return stripEscapes(value) as T;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(withoutEscapes) as T;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, withoutEscapes(inner)])) as T;
}

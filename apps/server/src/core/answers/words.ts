// Turns the parts of an answer that fit no field back into text, so that they still reach the writer.
import { INPUT_LIMITS } from '@countersign/shared';
import { clip, oneLine } from '@countersign/shared/wording';
import { z } from 'zod';
import type { FoundObject, JsonObject } from './scan.ts';

/** Any JSON value as text for a person. */
export function asText(value: unknown): string {
  if (typeof value === 'string') return value.trim();
  if (value === null || value === undefined) return '';
  return Array.isArray(value) && value.every((each) => typeof each === 'string')
    ? value.join('\n').trim()
    : JSON.stringify(value);
}

/** What an object says under any key but the `known` ones, a line for each. */
export const otherFields = (value: JsonObject, known: (key: string) => boolean): string[] =>
  Object.entries(value).flatMap(([key, each]) => {
    const text = known(key) || typeof each === 'boolean' || typeof each === 'number' ? '' : asText(each);
    return /[\p{L}\p{N}]/u.test(text) ? `${key}: ${text}` : [];
  });

const MAX_LENGTH = 32_000;

/** Conclusions come last, so it is the start of a very long answer that is left out. */
export const endOf = (text: string): string => (text.length > MAX_LENGTH ? `…${text.slice(-MAX_LENGTH)}` : text).trim();

/** The answer without these of its objects, and without the fences that they stood in. */
export function proseAround(text: string, objects: FoundObject[]): string {
  const pieces = objects.map(({ start }, index) => text.slice(objects[index - 1]?.end ?? 0, start));
  return [...pieces, text.slice(objects.at(-1)?.end ?? 0)]
    .join('')
    .replace(/```(?:json)?\s*```/g, '')
    .trim();
}

/** The letters and digits alone, for finding the same words in another case or with other punctuation. */
export const comparableText = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '');

/** The first few things that are wrong with an answer. They go into the log, and into the brief of the next try. */
export function describeProblems({ issues }: z.ZodError): string {
  const shown = issues.slice(0, INPUT_LIMITS.reportedProblems);
  const rest = issues.length > shown.length ? ` And ${issues.length - shown.length} more.` : '';
  return clip(oneLine(z.prettifyError({ issues: shown })), MAX_LENGTH) + rest;
}

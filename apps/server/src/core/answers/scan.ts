import { isMapping } from '@countersign/shared';

export type JsonObject = Record<string, unknown>;

export interface FoundObject {
  value: JsonObject;
  /** Nothing follows it in the answer but a closing fence. */
  last: boolean;
  /** Where it stands in the answer; for one inside another, where the outermost does. */
  start: number;
  end: number;
}

/** Unbalanced braces make the scan quadratic, so the characters that it may visit are bounded. */
const SCAN_BUDGET = 20_000_000;
/** `JSON.parse` takes about as long to throw as to read this many characters. */
const COST_OF_FAILURE = 500;
const MAX_DEPTH = 32;

/** The index after the brace that closes the one at `start`, or where the search gave up. */
function closingBrace(text: string, start: number): { end: number; closed: boolean } {
  let depth = 0;
  let inString = false;
  for (let index = start; index < text.length; index++) {
    const character = text[index];
    if (inString) {
      if (character === '\\') index++;
      else if (character === '"') inString = false;
      else if (character === '\n') return { end: index, closed: false };
    } else if (character === '"') inString = true;
    else if (character === '{') depth++;
    else if (character === '}' && --depth === 0) return { end: index + 1, closed: true };
  }
  return { end: text.length, closed: false };
}

function parse(json: string): JsonObject | null {
  try {
    return JSON.parse(json);
  } catch {
    // Braces in prose are common, and are simply not JSON.
    return null;
  }
}

/** Every outermost JSON object in an agent's answer, in order. */
export function scanObjects(text: string): FoundObject[] {
  const found: FoundObject[] = [];
  const opening = /\{\s*"/g;
  const contentEnd = text
    .trimEnd()
    .replace(/(`{3,10}|~{3,10})$/, '')
    .trimEnd().length;
  let visited = 0;
  for (let match = opening.exec(text); match && visited < SCAN_BUDGET; match = opening.exec(text)) {
    const { end, closed } = closingBrace(text, match.index);
    visited += end - match.index;
    const value = closed ? parse(text.slice(match.index, end)) : null;
    if (closed && !value) visited += COST_OF_FAILURE;
    if (!value) continue;
    found.push({ value, last: end === contentEnd, start: match.index, end });
    opening.lastIndex = end;
  }
  return found;
}

/** The objects that hold `key`, at any depth. One inside another is never `last`. */
export function objectsWith(key: string, found: FoundObject[]): FoundObject[] {
  const within = (value: unknown, outer: FoundObject, depth: number): FoundObject[] => {
    if (typeof value !== 'object' || value === null || depth > MAX_DEPTH) return [];
    const inner = Object.values(value).flatMap((child) => within(child, outer, depth + 1));
    return isMapping(value) && key in value ? [...inner, { ...outer, value, last: outer.last && depth === 0 }] : inner;
  };
  return found.flatMap((outer) => within(outer.value, outer, 0));
}

// Counts what JSON holds, since a validator's time and memory go by the values and not by the bytes.
import { formatCount, INPUT_LIMITS } from '@countersign/shared';

const { nesting, requestValues } = INPUT_LIMITS;

const TOO_DEEP = `is nested more than ${nesting} levels deep`;
const tooMany = (limit: number): string => `holds more than the limit of ${formatCount(limit)} values`;

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}');

function endOfString(text: string, start: number): number {
  let at = start + 1;
  while (at < text.length && text.charCodeAt(at) !== QUOTE) at += text.charCodeAt(at) === BACKSLASH ? 2 : 1;
  return at;
}

/** Which limit a text is past, in words that follow its name. It is not parsed, and need not be valid. */
export function excessOfJsonText(text: string, maxValues: number = requestValues): string | null {
  let [depth, values] = [0, 0];
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    const opens = code === OPEN_LIST || code === OPEN_OBJECT;
    if (code === QUOTE) at = endOfString(text, at);
    else if (code === CLOSE_LIST || code === CLOSE_OBJECT) depth = Math.max(0, depth - 1);
    else if (opens && ++depth > nesting) return TOO_DEEP;
    else if ((opens || code === COMMA) && ++values > maxValues) return tooMany(maxValues);
  }
  return null;
}

/** The same for a request, a YAML text or a task of a list that has been parsed. */
export function excessOfValue(value: unknown): string | null {
  let [level, values] = [[value], 0];
  for (let depth = 1; level.length > 0; depth++) {
    const groups = level.filter((each) => typeof each === 'object' && each !== null);
    if (groups.length > 0 && depth > nesting) return TOO_DEEP;
    level = [];
    for (const group of groups) {
      const inside: unknown[] = Array.isArray(group) ? group : Object.values(group);
      values += inside.length;
      if (values > requestValues) return tooMany(requestValues);
      level.push(...inside);
    }
  }
  return null;
}

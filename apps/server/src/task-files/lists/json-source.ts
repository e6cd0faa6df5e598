import { formatBytes, INPUT_LIMITS, isMapping } from '@countersign/shared';
import JSON5 from 'json5';
import { z } from 'zod';
import { Refusal } from '../../core/model/refusal.ts';
import { excessOfValue } from '../../settings/json-limits.ts';
import { listMessages, type Problem, problemsOf } from '../../settings/problems.ts';
import type { KeyPath } from '../../settings/schema-walk.ts';
import { refuse } from './list.ts';

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\/\/.*|[{}[\],]|\n+/g;
/** The deepest that a reader asks for: a field of a subtask of a task under a tag. */
const MAX_DEPTH = 6;

const Scalar = z.union([z.string(), z.number().transform(String)], 'expected text');
export const Id = Scalar.pipe(z.string().trim().min(1).max(100));
export const Ids = z.preprocess((value) => (value == null || value === '' ? [] : [value].flat()), z.array(Id));

/** Agents write these files as often as the tools do, and put a list or an object where text belongs. */
function asText(value: unknown): string {
  if (Array.isArray(value)) return value.map((item) => `- ${asText(item)}`).join('\n');
  if (typeof value === 'object' && value !== null) return JSON.stringify(value);
  return String(value ?? '').trim();
}
export const Text = z.unknown().optional().transform(asText);
export const Title = Scalar.pipe(z.string().trim().min(1, 'must not be empty'));

export function lineAt(text: string, offset: number): number {
  let line = 1;
  for (let at = text.indexOf('\n'); at >= 0 && at < offset; at = text.indexOf('\n', at + 1)) line++;
  return line;
}

function parse(path: string, text: string, linesBefore: number, fileLength: number): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // JSON5 is much slower, but allows comments and trailing commas, and names the line of a fault.
    if (fileLength > INPUT_LIMITS.lenientJsonBytes) {
      const offset = Number(/position (\d+)/.exec((error as Error).message)?.[1] ?? 0);
      refuse(
        `${path}:${lineAt(text, offset) + linesBefore}`,
        `not valid JSON. Above ${formatBytes(INPUT_LIMITS.lenientJsonBytes)}, comments and trailing commas are not allowed either.`,
      );
    }
  }
  try {
    return JSON5.parse(text);
  } catch (error) {
    const { lineNumber = 1, message } = error as SyntaxError & { lineNumber?: number };
    const fault = message.replace(/^JSON5: | at \d+:\d+$/g, '');
    return refuse(`${path}:${lineNumber + linesBefore}`, `not valid JSON: ${fault}.`);
  }
}

export const foldKey = (key: string): string => key.toLowerCase().replace(/[-_\s]/g, '');

/** Unknown keys are passed over, so one in another letter case, such as `Status`, would be lost without a word. */
function withKeysOf(schema: unknown, value: unknown): unknown {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable) return withKeysOf(schema.unwrap(), value);
  if (schema instanceof z.ZodArray && Array.isArray(value))
    return value.map((item) => withKeysOf(schema.element, item));
  if (!(schema instanceof z.ZodObject) || !isMapping(value)) return value;
  const others = Object.keys(value).filter((key) => !Object.hasOwn(schema.shape, key));
  const written = new Map(others.map((key) => [foldKey(key), value[key]]));
  const otherwise = (key: string): unknown => (written.size > 0 ? written.get(foldKey(key)) : undefined);
  return Object.fromEntries(
    Object.entries(schema.shape).map(([key, field]) => [
      key,
      withKeysOf(field, value[key] ?? otherwise(key) ?? value[key]),
    ]),
  );
}

/** The line of each key and each object, by its path. */
function linesByPath(text: string): Map<string, number> {
  const lines = new Map<string, number>();
  // Null stands where an object's next key is due.
  const path: (string | number | null)[] = [];
  let line = 1;
  const note = (): unknown => path.length <= MAX_DEPTH && lines.set(path.join('\n'), line);
  for (const [token] of text.matchAll(TOKEN)) {
    const last = path.at(-1);
    if (token.startsWith('\n')) line += token.length;
    else if (token === '{' || token === '[') {
      note();
      path.push(token === '[' ? 0 : null);
    } else if (token === '}' || token === ']') path.pop();
    else if (token === ',') path.splice(-1, 1, typeof last === 'number' ? last + 1 : null);
    else if (last === null && token.startsWith('"')) {
      path.splice(-1, 1, token.slice(1, -1));
      note();
    }
  }
  return lines;
}

/** A parsed JSON text that can say on which line each entry stands. */
export class JsonSource {
  readonly value: unknown;
  #lines: Map<string, number> | undefined;

  /** `linesBefore` and `fileLength` are for one line of a longer file. */
  constructor(
    readonly path: string,
    private readonly text: string,
    private readonly linesBefore = 0,
    fileLength = text.length,
  ) {
    this.value = parse(path, text, linesBefore, fileLength);
  }

  /** `file:line` of the entry, or of the nearest above it that is written out. */
  place(at: KeyPath = []): string {
    this.#lines ??= this.text.includes('\n') ? linesByPath(this.text) : new Map();
    const line = at.map((_, depth) => this.#lines?.get(at.slice(0, depth + 1).join('\n'))).findLast(Boolean);
    return `${this.path}:${(line ?? 1) + this.linesBefore}`;
  }

  /** `value` is what stands at `at`. */
  parse<T>(schema: z.ZodType<T>, value = this.value, at: KeyPath = []): T {
    const input = withKeysOf(schema, value);
    const result = schema.safeParse(input);
    if (result.success) return result.data;
    const describe = ({ path, message }: Problem): string => `${this.place([...at, ...path])}: ${message}`;
    throw new Refusal('invalid', listMessages(problemsOf(result.error, schema, input), describe));
  }

  /** As `parse`, for one task, which may hold as much as a request. */
  parseTask<T>(schema: z.ZodType<T>, value = this.value, at: KeyPath = []): T {
    const excess = excessOfValue(value);
    return excess ? refuse(this.place(at), `the task ${excess}.`) : this.parse(schema, value, at);
  }
}

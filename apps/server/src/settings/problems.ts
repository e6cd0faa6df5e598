import { type FieldProblem, INPUT_LIMITS, isMapping } from '@countersign/shared';
import { clip } from '@countersign/shared/wording';
import { distance } from 'fastest-levenshtein';
import type { z } from 'zod';
import { Refusal } from '../core/model/refusal.ts';
import { type KeyPath, keysOf, schemaAt } from './schema-walk.ts';

/** One thing wrong with a document, and where. The message names the key itself. */
export interface Problem {
  path: KeyPath;
  /** May be worked out only when it is read, as a suggestion is costly and most problems are never shown. */
  readonly message: string;
}

const MAX_SHOWN = INPUT_LIMITS.reportedProblems;
const MAX_NAMES = 100;
const MAX_QUOTED = 60;
const MAX_MESSAGE = 2000;

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a set of keys',
  record: 'a set of keys',
};

export function dotted(path: KeyPath): string {
  return path
    .map((key) => (typeof key === 'number' ? `[${key}]` : `.${clip(String(key), MAX_QUOTED)}`))
    .join('')
    .replace(/^\./, '');
}

/** The name that `typed` most likely means, if any is close. */
export function nearest(typed: string, names: readonly string[]): string | undefined {
  const fold = (name: string): string => clip(name, MAX_QUOTED).toLowerCase().replace(/[-_ ]/g, '');
  const word = fold(typed);
  const ranked = names.map((name) => ({ name, apart: distance(word, fold(name)) })).sort((a, b) => a.apart - b.apart);
  const close = ranked.find(({ apart }) => apart <= Math.max(2, word.length / 3) && apart < word.length);
  const related = (name: string): boolean => fold(name).includes(word) || word.includes(fold(name));
  return (close ?? ranked.find(({ name }) => word.length > 2 && related(name)))?.name;
}

/** "Did you mean…?", or else every valid name. */
export function suggest(typed: string, names: readonly string[]): string {
  const name = nearest(typed, names);
  return name
    ? `Did you mean "${name}"?`
    : `Valid here: ${names
        .slice(0, MAX_NAMES)
        .map((each) => clip(each, MAX_QUOTED))
        .join(', ')}${names.length > MAX_NAMES ? ' and more' : ''}.`;
}

function unknownKey(path: KeyPath, key: string, schema: z.ZodType): string {
  const siblings = keysOf(schemaAt(schema, path));
  const intro = `unknown key "${dotted([...path, key])}".`;
  if (siblings.some((name) => name.toLowerCase() === key.toLowerCase())) return `${intro} ${suggest(key, siblings)}`;
  // A key at the wrong depth is usually a slip of indentation.
  const parents = [path.slice(0, -1), ...siblings.map((name) => [...path, name])];
  const parent = parents.find((candidate) => keysOf(schemaAt(schema, candidate)).includes(key));
  return `${intro} ${parent ? `Did you mean "${dotted([...parent, key])}"?` : suggest(key, siblings)}`;
}

function valueAt(input: unknown, path: KeyPath): unknown {
  return path.reduce<unknown>((value, key) => {
    if (Array.isArray(value)) return value[Number(key)];
    if (isMapping(value)) return value[String(key)];
    // A single text stands for a list of one.
    return key === 0 ? value : undefined;
  }, input);
}

/** Lists and objects are only named, because a request may be nested too deeply to be written out. */
function quoted(value: unknown): string {
  if (Array.isArray(value)) return 'a list';
  if (isMapping(value)) return 'a set of keys';
  return typeof value === 'string' ? JSON.stringify(clip(value, MAX_QUOTED)) : String(value);
}

function describeIssue(issue: z.core.$ZodIssue, value: unknown): string {
  const found = value === undefined ? '' : `, not ${quoted(value)}`;
  if (issue.code === 'invalid_value') {
    const choices = issue.values.map(String);
    const meant = typeof value === 'string' ? nearest(value, choices) : undefined;
    return `expected one of ${choices.join(', ')}${found}.${meant ? ` Did you mean "${meant}"?` : ''}`;
  }
  if (issue.code === 'invalid_type' && issue.message.startsWith('Invalid input')) {
    const expected = TYPE_NAMES[issue.expected] ?? issue.expected;
    if (issue.message.endsWith('received undefined')) return `missing; expected ${expected}.`;
    return `expected ${expected}${found}.${issue.expected === 'string' && found ? ' If it is text, put it in quotes.' : ''}`;
  }
  if (issue.code === 'invalid_key') return `${issue.issues[0]?.message ?? issue.message}.`;
  const words = issue.message.replace(/^Too (small|big): /, '').replace(/^Invalid URL$/, 'expected an http(s) URL');
  return `${words}${words.startsWith('expected') ? found : ''}.`;
}

export const lazyProblem = (path: KeyPath, describe: () => string): Problem => ({
  path,
  get message() {
    return describe();
  },
});

/** With `input`, the messages also quote the bad value. */
export function problemsOf(error: z.ZodError, schema: z.ZodType, input?: unknown): Problem[] {
  return error.issues.flatMap((issue): Problem[] => {
    const { path } = issue;
    if (issue.code === 'unrecognized_keys')
      return issue.keys.map((key) => lazyProblem([...path, key], () => unknownKey(path, key, schema)));
    const message = (): string => describeIssue(issue, issue.input ?? valueAt(input, path));
    return [lazyProblem(path, () => (path.length > 0 ? `${dotted(path)}: ${message()}` : message()))];
  });
}

/** One message to a line, and no more than a person will read. */
export function listMessages<T>(problems: T[], describe: (problem: T) => string): string {
  const hidden = problems.length - MAX_SHOWN;
  const shown = problems.slice(0, MAX_SHOWN).map((problem) => clip(describe(problem), MAX_MESSAGE));
  return [...shown, ...(hidden > 0 ? [`…and ${hidden} more.`] : [])].join('\n');
}

/** Says what is wrong with a request, naming each key and the nearest valid name. */
export function explainIssues(error: z.ZodError, schema: z.ZodType, input?: unknown): string {
  return listMessages(problemsOf(error, schema, input), ({ message }) => message);
}

/** What is wrong with a field, in words that read on from its label. */
function fieldProblem(issue: z.core.$ZodIssue, value: unknown): string {
  if (issue.code === 'too_small' || issue.code === 'too_big') {
    const [bound, inclusive, exclusive] =
      issue.code === 'too_small' ? [issue.minimum, 'at least', 'more than'] : [issue.maximum, 'at most', 'less than'];
    const size = `${issue.inclusive === false ? exclusive : inclusive} ${bound.toLocaleString('en-US')}`;
    if (issue.origin === 'string') return value === '' ? 'must not be empty.' : `must be ${size} characters long.`;
    return issue.origin === 'array' ? `must have ${size} entries.` : `must be ${size}.`;
  }
  if (issue.code === 'invalid_type' && (value === undefined || value === null)) return 'must be given.';
  return describeIssue(issue, value).replace(/^expected/, 'must be');
}

/** Refuses a request that does not fit its schema. */
export function invalidRequest(error: z.ZodError, schema: z.ZodType, input: unknown): Refusal {
  const fields = error.issues
    .filter(({ code, path }) => path.length > 0 && code !== 'unrecognized_keys')
    .slice(0, MAX_SHOWN)
    .map(
      (issue): FieldProblem => ({
        field: dotted(issue.path),
        problem: fieldProblem(issue, valueAt(input, issue.path)),
      }),
    );
  return new Refusal('invalid', explainIssues(error, schema, input), fields);
}

import { isMapping, RunSettingsLayer } from '@countersign/shared';
import { z } from 'zod';
import { Refusal } from '../core/model/refusal.ts';
import { explainIssues } from '../settings/problems.ts';
import { keysOf, matchSpelling, schemaAt } from '../settings/schema-walk.ts';
import { UsageError } from './context.ts';

type Tree = Record<string, unknown>;

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // Text that is not JSON is taken as a string.
    return text;
  }
}

/** `[a, b]` is a list, but `[ -f a ]` is a shell command and `[ab].txt` and `[lang]/[id]` are globs. */
async function readList(text: string): Promise<unknown[]> {
  const json = parseJson(text);
  if (Array.isArray(json)) return json;
  if (!/^\[[^ [].*\]$/s.test(text) || /^\[[^[\]"']*\]./s.test(text)) return text === '' ? [] : [text];
  // In the bundle, a CommonJS package that is loaded with import() has only a default export.
  const { default: yaml } = await import('yaml');
  const list = yaml.parseDocument(text, { schema: 'failsafe' });
  if (list.errors.length > 0) throw new UsageError(`--set: ${text} is not a list. Write it as ["one", "two"].`);
  return list.toJS();
}

/** The setting's type says how to read the text, so that `verify=true` is a command and `checkBase=true` is not. */
async function readValue(path: string[], text: string, earlier: unknown): Promise<unknown> {
  const schema = schemaAt(RunSettingsLayer, path);
  if (schema instanceof z.ZodArray) return [...(Array.isArray(earlier) ? earlier : []), ...(await readList(text))];
  if (schema instanceof z.ZodString) return text === 'null' && path[0] !== 'env' ? null : text;
  return parseJson(text);
}

/** Without a prototype, so that a key such as `__proto__` is only a name. */
function branch(tree: Tree, key: string): Tree {
  const existing = tree[key];
  const next: Tree = Object.assign(Object.create(null), isMapping(existing) ? existing : {});
  tree[key] = next;
  return next;
}

/** In the schema's own letter case, since the setting's type says how its value is read. */
function withNextKey(path: string[], typed: string): string[] {
  const known = keysOf(schemaAt(RunSettingsLayer, path)).find((name) => name.toLowerCase() === typed.toLowerCase());
  return [...path, known ?? typed];
}

/** `--writer` and `--reviewer` are short for a `--set`. */
export function assignmentsOf({
  writer = [],
  reviewer = [],
  set = [],
}: Partial<Record<'writer' | 'reviewer' | 'set', string[]>>): string[] {
  // An empty shell variable must not hand the work to the tiers unnoticed.
  if ([...writer, ...reviewer].some((name) => name.trim() === ''))
    throw new UsageError('--writer and --reviewer take the name of an agent. "countersign agents" lists them.');
  return [...writer.map((name) => `writers=${name}`), ...reviewer.map((name) => `review.reviewers=${name}`), ...set];
}

/** Turns each `--set key=value` into one layer of settings. Setting a list again adds to it. */
export async function parseOverrides(assignments: string[]): Promise<RunSettingsLayer> {
  const tree: Tree = Object.create(null);
  for (const assignment of assignments) {
    const [, key, text = ''] = /^([^=]+)=(.*)$/s.exec(assignment) ?? [];
    if (!key) throw new UsageError(`--set takes key=value, as in --set review.rounds=5, not "${assignment}".`);
    const path = key.trim().split('.').reduce(withNextKey, []);
    const parent = path.slice(0, -1).reduce(branch, tree);
    const name = path.at(-1) ?? key;
    const [earlier, value] = [parent[name], await readValue(path, text, parent[name])];
    parent[name] = isMapping(earlier) && isMapping(value) ? { ...earlier, ...value } : value;
  }
  const input = matchSpelling(tree, RunSettingsLayer);
  const layer = RunSettingsLayer.safeParse(input);
  if (!layer.success) throw new Refusal('invalid', `--set: ${explainIssues(layer.error, RunSettingsLayer, input)}`);
  return layer.data;
}

import { INPUT_LIMITS, isMapping, RunSettingsLayer } from '@countersign/shared';
import { stringify } from 'yaml';
import { z } from 'zod';
import type { Problem } from '../settings/problems.ts';
import { YamlSource } from '../settings/yaml-source.ts';
import { meaningOf, RequestFields } from './keys.ts';
import { checkCount } from './task-limits.ts';

const FENCED = /^(\s*---[^\S\n]*\n)(.*?)(?<=\n)(?:---|\.\.\.)[^\S\n]*(?:\n|$)/s;
const HAS_KEY = /^[^\S\n\u2028\u2029]*(?:\{\s*)?["']?[\w.-]+["']?[^\S\n]*:(?:\s|$)/m;

const PRIORITIES = new Map(
  Object.entries({
    2: 'critical urgent highest p0',
    1: 'high p1',
    0: 'medium normal none p2',
    '-1': 'low p3',
    '-2': 'lowest p4',
  }).flatMap(([priority, names]) => names.split(' ').map((name) => [name, Number(priority)])),
);

export const priorityOf = (word: string): number | undefined => PRIORITIES.get(word.toLowerCase());

/** YAML reads `id: 7` as a number. */
const Name = z.preprocess((value) => (typeof value === 'number' ? String(value) : value), z.string().trim().min(1));
const Names = z.preprocess((value) => (Array.isArray(value) ? value : [value]), z.array(Name));
const Priority = z.preprocess(
  (value) =>
    typeof value === 'string' ? (priorityOf(value) ?? (/^-?\d+$/.test(value) ? Number(value) : value)) : value,
  z.int('expected a whole number, or a word such as high, medium or low'),
);

const FrontMatter = RequestFields.extend({
  id: Name,
  title: Name,
  base: Name,
  priority: Priority,
  acceptance: Names,
  outputs: Names,
  scope: Names,
  after: Names,
}).partial();
export type FrontMatter = z.infer<typeof FrontMatter>;

export interface SplitFile {
  fields: FrontMatter;
  /** The front matter is replaced by empty lines, so that line numbers hold. */
  body: string;
  /** As YAML, the keys that mean nothing to Countersign but may to an agent. */
  otherKeys: string;
  warnings: string[];
}

type Keys = Record<string, unknown>;

const isEmpty = (value: unknown): boolean =>
  value === null || value === '' || (Array.isArray(value) && value.length === 0);

/** Gives fields and settings their proper names. `written` has the key that stands in the file for each. */
function sortKeys(
  source: YamlSource,
  all: Keys,
): Record<'field' | 'setting' | 'other', Keys> & { written: Map<PropertyKey, string> } {
  const sorted: Record<'field' | 'setting' | 'other', Keys> = { field: {}, setting: {}, other: Object.create(null) };
  const written = new Map<PropertyKey, string>();
  const problems: Problem[] = [];
  checkCount(`${source.file}: the front matter`, Object.keys(all).length, 'keys', INPUT_LIMITS.listEntries);
  for (const [key, value] of Object.entries(all)) {
    const meaning = meaningOf(key);
    if (meaning.is === 'field' || meaning.is === 'setting') {
      const twin = written.get(meaning.name);
      if (twin) problems.push({ path: [key], message: `"${key}" and "${twin}" are the same key. Keep one.` });
      written.set(meaning.name, key);
      sorted[meaning.is][meaning.name] = value;
    } else if (meaning.is === 'mistake' && !isEmpty(value)) {
      const message = `unknown key "${key}". ${meaning.cure} If it is meant for another tool, name it "x-${key}".`;
      problems.push({ path: [key], message });
    } else if (meaning.is === 'other' && !isEmpty(value)) sorted.other[key] = value;
  }
  if (problems.length > 0) throw source.refusal(problems);
  return { ...sorted, written };
}

export function readKeys(source: YamlSource, keys = source.value): Omit<SplitFile, 'body'> {
  if (!isMapping(keys)) throw source.refusal([{ path: [], message: 'front matter must be a set of keys.' }]);
  const { field, setting, other, written } = sortKeys(source, keys);
  const asWritten = ({ path: [name = '', ...rest], message }: Problem): Problem => ({
    path: [written.get(name) ?? name, ...rest],
    message,
  });
  const fields = source.parse(FrontMatter, field, asWritten);
  const settings = source.parse(RunSettingsLayer, setting, asWritten);
  const twice = Object.keys(settings).filter((name) => name in (fields.settings ?? {}));
  if (twice.length > 0)
    throw source.refusal(
      twice.map((name) => asWritten({ path: [name], message: `"${name}" is also under "settings". Keep one.` })),
    );
  const others = Object.keys(other);
  return {
    fields: Object.keys(settings).length > 0 ? { ...fields, settings: { ...fields.settings, ...settings } } : fields,
    otherKeys: others.length > 0 ? stringify({ ...other }) : '',
    warnings: others.map(
      (key) => `${source.place([key])}: "${key}" is no field or setting. Agents read it as part of the task.`,
    ),
  };
}

/** In `body`, the front matter is replaced by empty lines. */
export function frontMatterOf(text: string): { yaml: string; linesBefore: number; body: string } | null {
  const [whole, opening = '', yaml = ''] = FENCED.exec(text) ?? [];
  // A file may also open with a horizontal rule.
  if (whole === undefined || !(HAS_KEY.test(yaml) || yaml.trim() === '')) return null;
  const body = whole.replace(/[^\n]/g, '') + text.slice(whole.length);
  return { yaml, linesBefore: opening.split('\n').length - 1, body };
}

export function splitFrontMatter(path: string, text: string): SplitFile {
  const found = frontMatterOf(text);
  if (!found) return { fields: {}, body: text, otherKeys: '', warnings: [] };
  return { ...readKeys(new YamlSource(path, found.yaml, found.linesBefore)), body: found.body };
}

import { SubmitRequest } from '@countersign/shared';
import { z } from 'zod';
import { nearest } from '../settings/issues.ts';
import { isMapping } from '../settings/schema-walk.ts';
import { YamlSource } from '../settings/yaml-source.ts';

const FENCED = /^(\s*---[ \t]*\n)(.*?)(?<=\n)(?:---|\.\.\.)[ \t]*(?:\n|$)/s;
const HAS_KEY = /^["']?[\w-]+["']? *:(?: |$)/m;

/** YAML reads `id: 7` as a number. */
const Name = z.preprocess((value) => (typeof value === 'number' ? String(value) : value), z.string().trim().min(1));
const Names = z.preprocess((value) => (Array.isArray(value) ? value : [value]), z.array(Name));

const FrontMatter = SubmitRequest.omit({ task: true, issue: true, requestId: true })
  .extend({ id: Name, title: Name, base: Name, acceptance: Names, outputs: Names, scope: Names, after: Names })
  .partial();
export type FrontMatter = z.infer<typeof FrontMatter>;

const FIELDS = Object.keys(FrontMatter.shape);
const SYNONYMS: [RegExp, string][] = [
  [/^depend/i, 'after'],
  [/^name$/i, 'title'],
];

export interface SplitFile {
  fields: FrontMatter;
  /** The front matter is replaced by empty lines, so that line numbers hold. */
  body: string;
  warnings: string[];
}

/** Task files often carry fields for other tools, whose "priority: P1" or "high" must not keep them from running. */
function whyIgnored(key: string, value: unknown): string | null {
  const field = FIELDS.find((name) => name.toLowerCase() === key.toLowerCase());
  if (field === 'priority' && typeof value !== 'number') return 'It takes a number, and a higher one goes first.';
  if (field) return null;
  const meant = SYNONYMS.find(([pattern]) => pattern.test(key))?.[1] ?? nearest(key, FIELDS);
  return `A request has no such field.${meant ? ` Did you mean "${meant}"?` : ''}`;
}

export function splitFrontMatter(path: string, text: string): SplitFile {
  const [whole, opening = '', yaml = ''] = FENCED.exec(text) ?? [];
  // A file may also open with a horizontal rule.
  if (whole === undefined || !HAS_KEY.test(yaml)) return { fields: {}, body: text, warnings: [] };
  const source = new YamlSource(path, yaml, opening.split('\n').length - 1);
  if (!isMapping(source.value)) throw source.refusal([{ path: [], message: 'front matter must be a set of keys.' }]);
  const warnings: string[] = [];
  const kept = Object.entries(source.value).filter(([key, value]) => {
    const reason = whyIgnored(key, value);
    if (reason) warnings.push(`${source.place([key])}: "${key}" is passed over. ${reason}`);
    return !reason;
  });
  return {
    fields: source.parse(FrontMatter, Object.fromEntries(kept)),
    body: whole.replace(/[^\n]/g, '') + text.slice(whole.length),
    warnings,
  };
}

import { isMapping, Severity } from '@countersign/shared';
import { z } from 'zod';
import { OptionalText, Text } from './fields.ts';
import { readReproduce } from './reproduce.ts';
import type { JsonObject } from './scan.ts';
import { asText, otherFields } from './words.ts';

const Line = z
  .int()
  .min(1)
  .nullish()
  .catch(null)
  .transform((line) => line ?? null);

const SeverityWord = z.preprocess((word) => (word === 'nit' || word === 'nitpick' ? 'suggestion' : word), Severity);

export const RaisedFinding = z.object({
  severity: SeverityWord,
  text: Text.pipe(z.string().min(1)),
  file: OptionalText,
  line: Line,
  criterion: OptionalText,
  remedy: OptionalText,
  reproduce: z.unknown().transform(readReproduce).optional(),
});
export type RaisedFinding = z.infer<typeof RaisedFinding>;

/** A finding in any form. Its severity is null where it names none of ours. */
export type LooseFinding = Omit<RaisedFinding, 'severity'> & { severity: Severity | null };

const WithoutSeverity = RaisedFinding.omit({ severity: true });

const FINDINGS_KEY = /^(?:\w*_)?(?:finding|issue|problem|objection|defect|blocker)s?$|^requ(?:ired|ested)_?changes$/i;
/** `resolved_findings` lists what no longer stands. */
const SETTLED_KEY = /(?:^|_)(?:resolved|fixed|closed|addressed|earlier|previous)/i;
const TEXT_KEYS = ['text', 'description', 'message', 'issue', 'problem', 'finding', 'comment', 'details', 'title'];

export const holdsFindings = (key: string): boolean => FINDINGS_KEY.test(key) && !SETTLED_KEY.test(key);

function looseFinding(item: unknown): LooseFinding[] {
  const fields = isMapping(item) ? item : { text: typeof item === 'number' ? '' : asText(item) };
  const textKey = TEXT_KEYS.find((key) => asText(fields[key]) !== '') ?? 'text';
  // Steps in words, which nothing can run, still help the writer.
  const isRead = (key: string): boolean => (key === 'reproduce' ? isMapping(fields[key]) : key in RaisedFinding.shape);
  const others = otherFields(fields, (key) => key === textKey || key === 'id' || isRead(key));
  const text = [asText(fields[textKey]), ...others].join('\n').trim() || asText(fields.remedy);
  const severity = SeverityWord.safeParse(asText(fields.severity).toLowerCase()).data ?? null;
  const read = WithoutSeverity.safeParse({ ...fields, text }).data;
  return read ? [{ ...read, severity }] : [];
}

/** The findings of an answer, under whichever key, as a list or alone, as objects or as strings. */
export const findingsIn = (answer: JsonObject): LooseFinding[] =>
  Object.entries(answer).flatMap(([key, value]) => (holdsFindings(key) ? [value].flat().flatMap(looseFinding) : []));

/** One finding that holds a reviewer's own words, where they cannot be told apart. */
export const findingOfWords = (text: string): RaisedFinding => ({
  severity: /severity\W{1,6}critical/i.test(text) ? 'critical' : 'important',
  text,
  file: null,
  line: null,
  criterion: null,
  remedy: null,
});

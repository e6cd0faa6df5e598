import { clip } from '@countersign/shared/wording';
import type { AnswerDefect } from '../model/steps.ts';
import { MAX_TEXT_CHARS, unusable } from './fields.ts';
import { isRefusal, refusalIn } from './refusals.ts';
import { type JsonObject, objectsWith, scanObjects } from './scan.ts';
import { asText, endOf, otherFields, proseAround } from './words.ts';

export interface Ruling {
  outcome: 'cleared' | 'rejected' | 'stale_head';
  reasons: string;
  dismissed?: string[];
}

function dismissalsIn({ dismissed }: JsonObject): Pick<Ruling, 'dismissed'> {
  const ids = Array.isArray(dismissed) ? dismissed.filter((id) => typeof id === 'string') : [];
  return ids.length > 0 ? { dismissed: ids } : {};
}

function reasonsIn(ruling: JsonObject, prose: string): string {
  const others = otherFields(ruling, (key) => ['verdict', 'head', 'reasons', 'dismissed'].includes(key));
  const reasons = asText(ruling.reasons) || others.join('\n');
  return clip(reasons, MAX_TEXT_CHARS) || endOf(prose) || 'No reasons were given.';
}

/** Reads an adjudicator's answer by the rule for reviews: a refusal counts anywhere, a clearance only last and alone. */
export function readRuling(text: string, subject: string): Ruling | AnswerDefect {
  const verdicts = objectsWith('verdict', scanObjects(text));
  const namesAnother = ({ head }: JsonObject): boolean =>
    typeof head === 'string' && head.trim() !== '' && head.trim().toLowerCase() !== subject;
  const prose = proseAround(text, verdicts);
  const refusal = verdicts.findLast(({ value }) => isRefusal(value.verdict))?.value;
  const closing = verdicts.find(({ last }) => last);
  if (refusal) {
    const reasons = reasonsIn(refusal, prose);
    if (namesAnother(refusal)) return { outcome: 'stale_head', reasons };
    // A dismissal lets something go on, so like a clearance it counts only last.
    return { outcome: 'rejected', reasons, ...(refusal === closing?.value && dismissalsIn(refusal)) };
  }

  const looseRefusal = refusalIn(text, closing?.value.verdict === 'cleared' ? closing.start : undefined);
  if (looseRefusal === 'doubtful')
    return unusable('The verdict clears the work, but the text before it seems to reject it.');
  if (looseRefusal === 'stated') {
    const head = /"head"\s*:\s*"([0-9a-f]+)"/i.exec(text)?.[1];
    return { outcome: namesAnother({ head }) ? 'stale_head' : 'rejected', reasons: endOf(text) };
  }
  const final = closing?.value;
  if (!final || verdicts.some(({ value }) => value.verdict !== 'cleared')) {
    return unusable('The answer did not end with one JSON object whose "verdict" is "cleared" or "rejected".');
  }
  if (typeof final.head !== 'string' || final.head.trim() === '')
    return unusable('The ruling did not name its "head".');
  const reasons = reasonsIn(final, prose);
  return namesAnother(final)
    ? { outcome: 'stale_head', reasons }
    : { outcome: 'cleared', reasons, ...dismissalsIn(final) };
}

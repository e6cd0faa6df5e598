import { clip } from '@countersign/shared/wording';
import type { AnswerDefect } from '../model/steps.ts';
import { type JsonObject, mentionsVerdict, objectsWith, scanObjects } from './scan.ts';

export interface Ruling {
  outcome: 'cleared' | 'rejected' | 'stale_head';
  reasons: string;
}

function reasonsIn({ reasons }: JsonObject): string {
  const text = [reasons]
    .flat()
    .filter((reason) => typeof reason === 'string')
    .join('\n')
    .trim();
  return clip(text, 8000) || 'No reasons were given.';
}

/** Reads an adjudicator's answer by the rule for reviews: a refusal counts anywhere, a clearance only last and alone. */
export function readRuling(text: string, subject: string): Ruling | AnswerDefect {
  const verdicts = objectsWith('verdict', scanObjects(text));
  const namesAnother = ({ head }: JsonObject): boolean =>
    typeof head === 'string' && head.trim() !== '' && head.trim().toLowerCase() !== subject;
  const refusal = verdicts.findLast(({ value }) => value.verdict === 'rejected')?.value;
  if (refusal) return { outcome: namesAnother(refusal) ? 'stale_head' : 'rejected', reasons: reasonsIn(refusal) };

  const final = verdicts.find(({ last }) => last)?.value;
  if (!final || verdicts.some(({ value }) => value.verdict !== 'cleared') || mentionsVerdict(text, 'rejected')) {
    return {
      problem: 'The answer did not end with one JSON object whose "verdict" is "cleared" or "rejected".',
      final: false,
    };
  }
  if (typeof final.head !== 'string' || final.head.trim() === '')
    return { problem: 'The ruling did not name its "head".', final: false };
  return { outcome: namesAnother(final) ? 'stale_head' : 'cleared', reasons: reasonsIn(final) };
}

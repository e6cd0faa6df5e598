import { clip } from '@countersign/shared/wording';
import { z } from 'zod';
import type { FindingReply } from '../model/events.ts';
import { tidyCommitMessage } from './commit-message.ts';
import { MAX_TEXT_CHARS, OptionalText, oneOrManyOf, validItemsOf } from './fields.ts';
import { type DealtWith, DealtWithList, Handoffs, type LeftForLater } from './handoffs.ts';
import { holdsLessons } from './lessons.ts';
import { type FoundObject, scanObjects } from './scan.ts';
import { otherFields, proseAround } from './words.ts';

/** A question often comes last, after all that leads up to it, so it is given more room than any other text. */
const QUESTION_CHARS = 40_000;
export const Replies: z.ZodType<FindingReply[]> = validItemsOf(
  z.object({ id: z.string(), action: z.enum(['fixed', 'disputed']), note: OptionalText }),
);

export const MAX_CONCERNS = 20;
const Texts = oneOrManyOf(OptionalText).transform((texts) => texts.slice(0, MAX_CONCERNS));

const REPORT_KEYS = [
  'status',
  'summary',
  'question',
  'concerns',
  'replies',
  'wrongTests',
  'commitMessage',
  'handoffs',
  'dealtWith',
];

const ReportAnswer = z.object({
  status: z.enum(['done', 'blocked']).catch('done'),
  summary: z.string().trim().nullish().catch(null),
  question: z.string().trim().nullish().catch(null),
  commitMessage: z.string().transform(tidyCommitMessage).nullish().catch(null),
  concerns: Texts,
  replies: Replies,
  wrongTests: Texts,
  handoffs: Handoffs,
  dealtWith: DealtWithList,
});

export interface Report {
  summary: string;
  /** Set when the writer is blocked. */
  question: string | null;
  commitMessage?: string;
  /** Null if the answer does not speak of them. */
  concerns: string[] | null;
  replies: FindingReply[];
  /** Why the writer holds that its task's tests are wrong. */
  wrongTests: string | null;
  handoffs: LeftForLater[];
  dealtWith: DealtWith[];
}

/** The answer stands in for a missing summary, which later briefs quote. No lesson may reach one that way. */
function withoutLessons(text: string, objects: FoundObject[]): string {
  const holders = objects.filter(holdsLessons);
  if (holders.length === 0) return text.trim();
  const rest = holders.flatMap(({ value }) => otherFields(value, (key) => key === 'lessons'));
  return [proseAround(text, holders), ...rest].join('\n').trim();
}

const isReport = ({ value }: FoundObject): boolean => REPORT_KEYS.some((key) => key in value);

const LESSONS_FIELD = new RegExp(`"lessons"\\s*:.*?(?=,\\s*"(?:${REPORT_KEYS.join('|')})"\\s*:|\\}[^{}]*$|$)`, 's');

/** Broken JSON among the lessons must not cost the report around them. */
function scanAnswer(answer: string): { text: string; objects: FoundObject[] } {
  const objects = scanObjects(answer);
  const text = objects.some(isReport) ? answer : answer.replace(LESSONS_FIELD, '"lessons": []');
  const mended = text === answer ? [] : scanObjects(text);
  return mended.some(isReport) ? { text, objects: mended } : { text: answer, objects };
}

/** A writer's report is optional, so any answer reads as one. */
export function readReport(answer: string): Report {
  const { text, objects } = scanAnswer(answer);
  const found = objects.findLast(isReport);
  const report = ReportAnswer.parse({ concerns: [], wrongTests: [], handoffs: [], dealtWith: [], ...found?.value });
  const summary = report.summary || withoutLessons(text, objects);
  return {
    summary: clip(summary, MAX_TEXT_CHARS),
    question: report.status === 'blocked' ? clip(report.question || summary, QUESTION_CHARS) : null,
    ...(report.commitMessage && { commitMessage: report.commitMessage }),
    concerns: found && 'concerns' in found.value ? report.concerns : null,
    replies: report.replies,
    handoffs: report.handoffs,
    dealtWith: report.dealtWith,
    wrongTests: clip(found?.value.wrongTests === true ? summary : report.wrongTests.join('\n'), MAX_TEXT_CHARS) || null,
  };
}

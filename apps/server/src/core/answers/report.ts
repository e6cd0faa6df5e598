import { clip } from '@countersign/shared/wording';
import { z } from 'zod';
import type { FindingReply } from '../model/events.ts';
import { tidyCommitMessage } from './commit-message.ts';
import { scanObjects } from './scan.ts';

const Text = z.string().transform((text) => clip(text.trim(), 8000));
const Aside = Text.nullish().catch(null);
/** A question often comes last, after all that leads up to it, so it is given more room than any other text. */
const QUESTION_CHARS = 40_000;
const ReplyAnswer = z.object({ id: z.string(), action: z.enum(['fixed', 'disputed']), note: Aside });
const REPORT_KEYS = ['status', 'summary', 'question', 'concerns', 'replies', 'commitMessage'];

const ReportAnswer = z.object({
  status: z.enum(['done', 'blocked']).catch('done'),
  summary: z.string().trim().nullish().catch(null),
  question: z.string().trim().nullish().catch(null),
  commitMessage: z.string().transform(tidyCommitMessage).nullish().catch(null),
  concerns: z.preprocess((value) => [value].flat(), z.array(Aside)),
  replies: z.array(ReplyAnswer.nullable().catch(null)).catch([]),
});

export interface Report {
  summary: string;
  /** Set when the writer is blocked. */
  question: string | null;
  commitMessage?: string;
  concerns: string[];
  replies: FindingReply[];
}

/** A writer's report is optional, so any answer reads as one. */
export function readReport(text: string): Report {
  const found = scanObjects(text).findLast(({ value }) => REPORT_KEYS.some((key) => key in value));
  const report = ReportAnswer.parse({ concerns: [], ...found?.value });
  const summary = report.summary || text.trim();
  return {
    summary: clip(summary, 8000),
    question: report.status === 'blocked' ? clip(report.question || summary, QUESTION_CHARS) : null,
    ...(report.commitMessage && { commitMessage: report.commitMessage }),
    concerns: report.concerns.flatMap((concern) => concern || []).slice(0, 20),
    replies: report.replies.flatMap((reply) => (reply ? [{ ...reply, note: reply.note || null }] : [])),
  };
}

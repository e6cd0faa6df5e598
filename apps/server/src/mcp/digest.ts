import { Digest, type DigestEntry, DigestQuestion } from '@countersign/shared';
import { z } from 'zod';
import { lineOf, RunLine } from './report.ts';

const Entry = RunLine.extend(DigestQuestion.pick({ head: true, command: true }).shape);
const Question = Entry.extend(DigestQuestion.pick({ detail: true, evidence: true }).shape);
const Entries = z.array(Entry);

/** A digest whose runs are short enough for the caller's context window. */
export const DigestReport = Digest.omit({ lessons: true }).extend({
  needsYou: z.array(Question),
  ready: Entries,
  takenBack: Entries,
  landed: Entries,
  atWork: Entries,
  ended: Entries,
  url: z.string().describe("The digest's page, for a person."),
});

export function digestReportOf(digest: Digest, serverUrl: string): z.infer<typeof DigestReport> {
  const lines = (runs: DigestEntry[]): object[] => runs.map((run) => ({ ...run, ...lineOf(run) }));
  return DigestReport.parse({
    ...digest,
    needsYou: lines(digest.needsYou),
    ready: lines(digest.ready),
    takenBack: lines(digest.takenBack),
    landed: lines(digest.landed),
    atWork: lines(digest.atWork),
    ended: lines(digest.ended),
    url: `${serverUrl}/digest${digest.batch ? `?${new URLSearchParams({ batch: digest.batch.name })}` : ''}`,
  });
}

import { z } from 'zod';
import { Exit, Time } from '../vocabulary.ts';
import { Lesson } from './lessons.ts';
import { RunSummary, Usage } from './run.ts';

export const TotalCost = Usage.pick({ usd: true, partial: true, estimated: true, assumedUsd: true });
export type TotalCost = z.infer<typeof TotalCost>;

export const Batch = z.object({
  name: z.string(),
  runs: z.int(),
  limitUsd: z.number().nullable(),
  countedUsd: z.number().describe('What counts against the limit: known costs, and an estimate for unpriced tokens.'),
});
export type Batch = z.infer<typeof Batch>;

export const DigestEntry = RunSummary.extend({
  command: z.string().describe('The command that acts on it. "…" stands for words of your own.'),
});
export type DigestEntry = z.infer<typeof DigestEntry>;

export const DigestQuestion = DigestEntry.extend({
  evidence: z.array(z.string()).describe('A few lines of what lies behind the question: findings, or output.'),
});
export type DigestQuestion = z.infer<typeof DigestQuestion>;

export const Outage = z.object({
  agent: z.string(),
  others: z.array(z.string()).describe('The other agents of its account that were out with it.'),
  cause: Exit,
  times: z.int(),
  from: Time.describe('When the first began.'),
  durationMs: z.number().describe('Of all of them together, so far.'),
  lasts: z.boolean().describe('The agent is still out.'),
  until: Time.nullable().describe('While it lasts: when the agent comes back by itself, if it does.'),
  command: z.string().nullable().describe('Puts back to work an agent that does not come back by itself.'),
});
export type Outage = z.infer<typeof Outage>;

export const Fallback = z.object({ from: z.string(), to: z.string(), reason: Exit, runs: z.int() });
export type Fallback = z.infer<typeof Fallback>;

/** Each list of runs is oldest first, so a run stands after those whose work it holds. */
export const Digest = z.object({
  batch: Batch.nullable(),
  since: Time.describe('From when `landed`, `ended`, `outages`, `fallbacks` and `cost` count.'),
  needsYou: z.array(DigestQuestion),
  spentBatches: z.array(Batch).describe('Those whose runs wait for a higher limit.'),
  ready: z.array(DigestEntry).describe('Every ready run, with or without flags.'),
  takenBack: z.array(DigestEntry).describe('Merged, and no longer on the base.'),
  landed: z.array(DigestEntry),
  atWork: z.array(DigestEntry).describe('Working, queued, waiting or paused.'),
  ended: z.array(DigestEntry).describe('Stopped or rejected.'),
  outages: z.array(Outage),
  fallbacks: z.array(Fallback),
  cost: TotalCost,
  lessons: z.array(Lesson).describe('The proposals of this batch or this time that are not yet decided on.'),
});
export type Digest = z.infer<typeof Digest>;

/** How many of a digest's runs stand where. */
export const DigestCounts = z.object({
  needsYou: z.int(),
  unflagged: z.int(),
  flagged: z.int(),
  takenBack: z.int().optional(),
  landed: z.int(),
  atWork: z.int(),
  ended: z.int(),
});
export type DigestCounts = z.infer<typeof DigestCounts>;

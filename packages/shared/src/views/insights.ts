import { z } from 'zod';
import { Mode, Reason, RetryCategory, Role } from '../vocabulary.ts';
import { Adjudication } from './review.ts';
import { Usage } from './run.ts';

/** Below this many cases nothing is ranked, and no hint is drawn. */
export const MIN_SAMPLE = 10;
export const DEFAULT_INSIGHT_DAYS = 30;
export const MAX_INSIGHT_DAYS = 3660;

const Day = z.iso.date({ error: 'expected a day such as 2027-01-31' });

export const InsightsRequest = z.strictObject({
  repo: z.string().min(1).optional().describe('As a run names it. Unless given, every repository.'),
  days: z.int().min(1).max(MAX_INSIGHT_DAYS).default(DEFAULT_INSIGHT_DAYS).describe('The length of the period.'),
  until: Day.optional().describe("The period's last day, in the server's time zone. Unless given, today."),
});
export type InsightsRequest = z.infer<typeof InsightsRequest>;

export const Cost = Usage.pick({ usd: true, partial: true, estimated: true });
export type Cost = z.infer<typeof Cost>;

const ReadyFigures = z.object({
  runs: z.int(),
  ready: z.int().describe('Runs that are ready or merged.'),
  costPerReadyRun: Cost.nullable().describe('What all the runs cost, over those that are ready. Null if none is.'),
  msPerReadyRun: z.number().nullable().describe('Working time, likewise.'),
});

export const Pairing = ReadyFigures.extend({
  writer: z.string().describe("The run's first writer, whoever took over later."),
  reviewer: z.string().nullable().describe('Who reviewed first. Null for the runs that were never reviewed.'),
  mode: Mode,
  firstRoundApprovals: z.int(),
  roundsPerRun: z.number(),
  rank: z.int().nullable().describe('By cost per ready run, within its mode. Null when too little is known.'),
});
export type Pairing = z.infer<typeof Pairing>;

const Spend = z.object({ calls: z.int(), inputTokens: z.number(), outputTokens: z.number(), cost: Cost });

export const WaitCause = z.enum([...Reason.options, 'queued']);
export type WaitCause = z.infer<typeof WaitCause>;

export const Hint = z.object({ setting: z.string(), text: z.string() });
export type Hint = z.infer<typeof Hint>;

export const Insights = z.object({
  repo: z.string().nullable(),
  from: Day,
  until: Day,
  repositories: z.array(z.string()).describe('Those with figures in any period.'),
  uncounted: z.int().describe('Older runs that are still being read from the log, after an upgrade.'),
  totals: ReadyFigures.extend({
    cost: Cost,
    workingMs: z.number(),
    quotaWaitMs: z.number(),
    operatorWaitMs: z.number(),
  }),
  pairings: z.array(Pairing),
  rounds: z.array(
    z.object({
      round: z.int().describe('One more than the times that the lens had asked for changes.'),
      held: z.int(),
      passed: z.int(),
      findingsRaised: z.int(),
      findingsResolved: z.int(),
      costPerRound: Cost.nullable().describe('With the rework before it. Null for round 1.'),
    }),
  ),
  escalations: z.array(
    z.object({
      role: Role,
      runs: z.int(),
      passedNext: z.int().describe('The next review, or for a fix the next checks, passed.'),
      ready: z.int(),
      costPerRun: Cost.describe('From the escalation on.'),
    }),
  ),
  adjudications: z.array(z.object({ outcome: Adjudication.shape.outcome, count: z.int(), overruled: z.int() })),
  families: z.array(
    z.object({
      relation: z.enum(['same', 'cross']),
      reviews: z.int().describe("First looks: one for each reviewer of a run's first reviewed commit."),
      firstRoundApprovals: z.int(),
      findings: z.int(),
    }),
  ),
  days: z.array(z.object({ day: Day, runs: z.int(), ready: z.int(), cost: Cost })).describe('Every day, in order.'),
  spendByRole: z.array(Spend.extend({ role: Role })),
  spendByModel: z.array(Spend.extend({ model: z.string().describe("The agent's name, where no model is known.") })),
  retries: z.array(z.object({ category: RetryCategory, count: z.int() })),
  waits: z.array(z.object({ cause: WaitCause, count: z.int(), ms: z.number() })),
  hints: z.array(Hint),
});
export type Insights = z.infer<typeof Insights>;

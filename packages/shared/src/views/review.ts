import { z } from 'zod';
import { LineComment } from '../requests.ts';
import { Confidence, Lens, Severity, Time, Verdict } from '../vocabulary.ts';

export const Criterion = z.object({ id: z.string(), text: z.string() });
export type Criterion = z.infer<typeof Criterion>;

export const CriterionReport = z.object({
  id: z.string(),
  status: z.enum(['met', 'partial', 'not_met', 'advisory']),
  note: z.string().nullable(),
});
export type CriterionReport = z.infer<typeof CriterionReport>;

export const ChangedTestsAnswer = z.object({ calledFor: z.boolean(), why: z.string().nullable() });
export type ChangedTestsAnswer = z.infer<typeof ChangedTestsAnswer>;

/** One reviewer's verdict, as the core read it. */
export const Review = z.object({
  lens: Lens,
  task: z.string().nullable().describe('The planned task or checklist step under review.'),
  round: z.int(),
  head: z.string(),
  agent: z.string(),
  verdict: Verdict,
  summary: z.string().nullable(),
  confidence: Confidence.nullable(),
  criteria: z.array(CriterionReport),
  changedTests: ChangedTestsAnswer.optional().describe(
    "Whether the task called for the changes to the base's tests. Missing if the reviewer was not asked, or did not say.",
  ),
  standsInFor: z.string().nullable().describe('The agent that would have reviewed, had it been able to.'),
  selfReview: z.boolean(),
  wroteEarlier: z
    .boolean()
    .describe('The reviewer had written part of the code, or of the plan that it reviewed, though not the last part.'),
  truncated: z.boolean().describe('The brief left part of the diff out.'),
  voided: z.boolean().describe('It no longer counts: the review settings, the criteria or the instructions changed.'),
  overruled: z.boolean().describe('It asks for changes, but for nothing that has not been waived.'),
  waivedCriteria: z.array(z.string()).describe('Those that it reports unmet, and that only waived findings are about.'),
  stepId: z.string(),
  at: Time,
});
export type Review = z.infer<typeof Review>;

export const FindingNote = z.object({
  kind: z.enum(['raised', 'fixed', 'disputed', 'resolved', 'upheld', 'accepted', 'waived', 'reopened', 'withdrawn']),
  round: z.int().describe("The round of the finding's lens in or after which this happened."),
  by: z.string(),
  note: z.string().nullable(),
  at: Time,
});
export type FindingNote = z.infer<typeof FindingNote>;

/** A reviewer's experiment: a command that fails for as long as the defect is there. */
export const Reproduce = z.object({
  command: z.string(),
  files: z.record(z.string(), z.string()).describe('Contents by path, written into a clean checkout first.'),
});
export type Reproduce = z.infer<typeof Reproduce>;

export const ReproductionResult = z.object({
  outcome: z
    .enum(['fails', 'passes', 'inconclusive'])
    .describe('`inconclusive`: it was refused, could not start, or ran out of time.'),
  output: z.string(),
});
export type ReproductionResult = z.infer<typeof ReproductionResult>;

export const ReproductionRun = ReproductionResult.extend({
  head: z.string(),
  stepId: z.string().nullable().describe('Null if it was refused without being run.'),
});
export type ReproductionRun = z.infer<typeof ReproductionRun>;

export const ReproductionState = z.enum(['pending', 'failing', 'mended', 'not_reproduced', 'unusable', 'set_aside']);
export type ReproductionState = z.infer<typeof ReproductionState>;

export const Finding = z.object({
  id: z.string(),
  lens: Lens,
  task: z.string().nullable(),
  severity: Severity,
  text: z.string(),
  status: z.enum(['open', 'proposed', 'resolved', 'accepted', 'advisory']),
  blocking: z.boolean().describe("Its severity blocks under the run's threshold, or its reproduction holds the run."),
  file: z.string().nullable(),
  line: z.int().nullable(),
  criterion: z.string().nullable(),
  remedy: z.string().nullable(),
  head: z.string().describe('Where it was raised.'),
  history: z.array(FindingNote),
  reproduce: Reproduce.nullable(),
  reproduction: z
    .enum(['fails', 'passes'])
    .nullable()
    .describe('The latest result of `reproduce`, if it has given one.'),
  reproductionState: ReproductionState.nullable().describe('Only `failing` holds the run.'),
  reproductionRuns: z.array(ReproductionRun).describe('Oldest first.'),
});
export type Finding = z.infer<typeof Finding>;

export const Adjudication = z.object({
  head: z.string(),
  outcome: z.enum(['cleared', 'rejected', 'stale_head', 'failed', 'unavailable_model']),
  reasons: z.string(),
  dismissed: z.array(z.string()).optional().describe('The findings that it holds to be mistaken.'),
  lens: Lens,
  agent: z.string().nullable(),
  at: Time,
});
export type Adjudication = z.infer<typeof Adjudication>;

export const Clearance = z.object({
  head: z.string(),
  by: z.string(),
  reason: z.string(),
  covers: z
    .enum(['review', 'checks', 'everything', 'lens'])
    .describe('Every lens, the failing checks, both, or one lens.'),
  lens: Lens.nullable(),
  task: z.string().nullable(),
  dissent: z.string().nullable(),
  at: Time,
});
export type Clearance = z.infer<typeof Clearance>;

/** Findings that an operator has waived, or an adjudicator dismissed. Unlike a clearance, it holds for later heads too. */
export const Waiver = z.object({
  head: z.string(),
  by: z.string(),
  reason: z.string(),
  findings: z.array(z.string()),
  at: Time,
});
export type Waiver = z.infer<typeof Waiver>;

export const Revision = z.object({
  by: z.string(),
  message: z.string(),
  comments: z.array(LineComment),
  acceptance: z.array(Criterion.extend({ was: z.string() })).describe('The criteria that it amended.'),
  spec: z.string().nullable().describe('The new text of the spec, if it amended that.'),
  question: z.string().nullable().describe("The agent's question, if this answers one."),
  onlyAnswers: z.boolean().optional().describe('It came by the action `answer`, so it cannot change the task.'),
  head: z.string(),
  at: Time,
});
export type Revision = z.infer<typeof Revision>;

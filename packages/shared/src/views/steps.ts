import { z } from 'zod';
import { CheckStatus, EngineName, Exit, Lens, Role, Tier, Time } from '../vocabulary.ts';
import { RefusedHosts } from './network.ts';

/** What one agent call has used. Figures are this call's alone, also when it resumed a conversation. */
export const Telemetry = z.object({
  model: z.string().nullable().describe('The model that ran, where known.'),
  turns: z.number(),
  inputTokens: z
    .number()
    .describe('Cached tokens included. No tokens with a cost other than zero means that they are unknown.'),
  cachedTokens: z.number(),
  outputTokens: z.number(),
  costUsd: z.number().nullable().describe('Null when unknown.'),
  costEstimated: z.boolean(),
  unpriced: z
    .object({ inputTokens: z.number(), cachedTokens: z.number(), outputTokens: z.number() })
    .optional()
    .describe('The tokens that `costUsd` leaves out, if only some had a known price.'),
  unreported: z
    .literal(true)
    .optional()
    .describe('The call may have used more than its agent reported, as when it was cut off during a request.'),
  savedUsd: z.number().nullable(),
  toolCalls: z.number(),
  filesRead: z.number(),
  filesWritten: z.number(),
  lastTool: z.string().nullable(),
  contextPercent: z.number().nullable(),
});
export type Telemetry = z.infer<typeof Telemetry>;

export const NO_TELEMETRY: Telemetry = {
  model: null,
  turns: 0,
  inputTokens: 0,
  cachedTokens: 0,
  outputTokens: 0,
  costUsd: null,
  costEstimated: false,
  savedUsd: null,
  toolCalls: 0,
  filesRead: 0,
  filesWritten: 0,
  lastTool: null,
  contextPercent: null,
};

export const ProviderRetries = z.object({ count: z.int(), lastError: z.string() });
export type ProviderRetries = z.infer<typeof ProviderRetries>;

export const StepFailure = z.object({
  message: z.string(),
  exitCode: z.number().nullable(),
  stdoutTail: z.string(),
  stderrTail: z.string(),
});
export type StepFailure = z.infer<typeof StepFailure>;

const Place = z.int().describe("Its place among the run's calls and operations, by when they began, from 0.");

/** One row of the cost ledger. */
export const AgentCall = Telemetry.extend({
  id: z.string(),
  place: Place,
  role: Role,
  agent: z.string(),
  engine: EngineName,
  tier: Tier.nullable(),
  lens: Lens.nullable(),
  task: z.string().nullable(),
  round: z.int().nullable(),
  head: z.string().describe('The commit or plan hash that it started from.'),
  committed: z.string().nullable().describe('The head that it left, if it made one.'),
  exit: Exit.nullable().describe('Null while live.'),
  failure: StepFailure.nullable(),
  resumed: z.boolean(),
  conversationReason: z.string().nullable().describe('Why it resumed or started afresh.'),
  escalated: z.boolean(),
  fallbackFrom: z.string().nullable(),
  repair: z.string().nullable().describe('What was wrong with the answer before, if this call asks again.'),
  unusable: z.string().nullable().describe('Why its own answer did not count.'),
  summary: z.string().nullable().describe("A writer's own account of its work."),
  startedAt: Time,
  endedAt: Time.nullable(),
});
export type AgentCall = z.infer<typeof AgentCall>;

/** A step that calls no agent. */
export const Operation = z.object({
  id: z.string(),
  place: Place,
  kind: z.string().describe('Such as prepare, base_check, verify or commit.'),
  head: z.string(),
  status: z.enum(['running', 'passed', 'failed', 'cancelled']),
  startedAt: Time,
  endedAt: Time.nullable(),
});
export type Operation = z.infer<typeof Operation>;

export const CheckResult = z.object({
  command: z.string().describe("The shell command, or a built-in check's name."),
  status: CheckStatus,
  exitCode: z.number().nullable(),
  flaky: z.boolean(),
  cutShort: z
    .enum(['timeout', 'watcher'])
    .optional()
    .describe('It was ended: at `verifyTimeout`, or because it watches for changes.'),
  refusedHosts: RefusedHosts.optional().describe(
    'What the allow-list refused to it. If that may be why it did not pass, its status is `error`.',
  ),
  durationMs: z.number(),
  output: z.string().describe('If it is long, its first failures and its end. The whole is in the transcript.'),
});
export type CheckResult = z.infer<typeof CheckResult>;

export const Check = CheckResult.extend({
  head: z.string(),
  mergedWith: z
    .string()
    .nullable()
    .describe('Set if it judged the merge of the head with this branch, not the head itself.'),
  group: z
    .object({ size: z.int(), runId: z.string() })
    .nullable()
    .describe('Set if that merge held other runs too. `stepId` is then a step of the run `runId`.'),
  mustFail: z.boolean().describe("It ran a planned task's new tests before the code was written."),
  stepId: z.string(),
  at: Time,
});
export type Check = z.infer<typeof Check>;

export const TranscriptEntry = z.object({
  kind: z
    .enum(['text', 'tool', 'retry', 'output', 'notice'])
    .describe("`output` is a command's; `notice` is Countersign's own."),
  text: z.string(),
  at: Time,
  contextPercent: z.number().optional(),
});
export type TranscriptEntry = z.infer<typeof TranscriptEntry>;

export const TranscriptPage = z.object({
  offset: z.int().describe('The index of the first entry.'),
  total: z.int(),
  entries: z.array(TranscriptEntry),
});
export type TranscriptPage = z.infer<typeof TranscriptPage>;

import { z } from 'zod';
import { Extension } from '../requests.ts';
import { Budget, RunSettings } from '../settings/run.ts';
import {
  Action,
  Basis,
  BudgetKey,
  CheckStatus,
  ClearedBy,
  isWriterRole,
  Lens,
  Mode,
  Reason,
  RetryCategory,
  RunState,
  Stage,
  Tier,
  Time,
} from '../vocabulary.ts';
import { PullRequest, PushedBranch } from './delivery.ts';
import { Flag } from './flags.ts';
import { QuotedLesson } from './lessons.ts';
import { QueueDeparture, TakenBack } from './merge-queue.ts';
import { RefusedHost } from './network.ts';
import { ChecklistItem, Plan } from './plan.ts';
import { Proof } from './proof.ts';
import { Adjudication, Clearance, Criterion, Finding, Review, Revision, Waiver } from './review.ts';
import { NoSandbox } from './sandbox.ts';
import { AgentCall, Check, Operation } from './steps.ts';

export const Usage = z.object({
  usd: z.number().nullable().describe('The sum of the known costs; null when none is known.'),
  partial: z.boolean().describe("Some call's cost is unknown."),
  estimated: z.boolean(),
  assumedUsd: z.number().describe('What limits count, besides `usd`, for tokens with no known price. It is no cost.'),
  savedUsd: z.number().nullable(),
  inputTokens: z.number(),
  outputTokens: z.number(),
  turns: z.number(),
  calls: z.number(),
  refusedCalls: z
    .number()
    .describe('Those that a provider turned away before any work. `budget.calls` leaves them out.'),
});
export type Usage = z.infer<typeof Usage>;

export const Needs = z.partialRecord(Extension.keyof(), z.number()).describe('Durations are in milliseconds.');
export type Needs = z.infer<typeof Needs>;

export const RunSummary = z.object({
  id: z.string(),
  version: z.int().describe('Grows with every change to the run.'),
  title: z.string(),
  repo: z.string(),
  batch: z.string().nullable(),
  mode: Mode,
  branch: z.string(),
  baseRef: z.string().nullable().describe('The branch that the run started from.'),
  base: z.string(),
  head: z.string(),
  state: RunState,
  reason: Reason.nullable(),
  detail: z.string().nullable(),
  stage: Stage,
  resumeAt: Time.nullable(),
  actions: z.array(Action).describe('Those possible now. For a question, its ways on come first.'),
  basis: Basis.nullable(),
  clearedBy: ClearedBy.nullable().describe('Set if the head goes on by something other than its checks and reviews.'),
  planning: z.boolean().describe("A plan, or a checklist step's list, is being written or reviewed, and no commit."),
  stopping: z.boolean().describe('A stop or reject was accepted, and its processes are not yet dead.'),
  mergeObstacle: z.string().nullable().describe('Why a ready run that was meant to land waits for an operator.'),
  inMergeQueue: z.boolean().describe('It has a place in the merge queue.'),
  leftMergeQueue: QueueDeparture.nullable().describe('Why it left the merge queue, until it joins again.'),
  landedAs: z.string().nullable().describe('The commit with which `head` came onto the base.'),
  takenBack: TakenBack.nullable().describe("Set while a merged run's change is no longer on the base."),
  flags: z.array(Flag).describe('Why a person should look at the head. The list is whole once the run is ready.'),
  archived: z.boolean(),
  takenOverBy: z.string().nullable().describe('Who has its worktree, until they hand it back.'),
  priority: z.int(),
  tier: Tier,
  agent: z.string().nullable().describe('Who works now, or else who wrote last.'),
  agentStandsInFor: z.string().nullable().describe('The agent in whose place `agent` was called.'),
  agentEscalated: z.boolean().describe('`agent` writes because the run was escalated.'),
  escalated: z.boolean(),
  fellBack: z.boolean().describe('Some call went to a stand-in.'),
  rounds: z
    .object({ lens: Lens.nullable(), used: z.int(), limit: z.int() })
    .describe('How often the lens nearest its ceiling has asked for changes, and may.'),
  ruling: Adjudication.shape.outcome.nullable().describe("The adjudicators' word on the head, or on the plan."),
  fixes: z.object({ used: z.int(), limit: z.int() }),
  verification: z.object({ head: z.string(), status: CheckStatus }).nullable(),
  usage: Usage.describe('Of the calls that have ended. Heartbeats carry the live ones.'),
  budget: Budget,
  budgetHit: BudgetKey.nullable().describe('The limit behind the reason `budget`.'),
  noSandbox: NoSandbox.nullable().describe('Set when that is what lies behind the reason `setup_failed`.'),
  needs: Needs.nullable().describe('Where limits are behind the question, what to add for the run to go on.'),
  workingMs: z.number().describe('Working time up to `workingSince`.'),
  workingSince: Time.nullable().describe('Set while a step is live.'),
  liveSteps: z.array(z.string()).describe('Their ids. Only their heartbeats add to `usage`.'),
  pullRequest: PullRequest.nullable(),
  pushed: PushedBranch.nullable(),
  createdAt: Time,
  updatedAt: Time,
});
export type RunSummary = z.infer<typeof RunSummary>;

export const Steer = z.object({
  by: z.string(),
  message: z.string(),
  status: z.enum(['queued', 'delivered']).describe('`delivered` once a writer or a planner has been given it.'),
  at: Time,
});
export type Steer = z.infer<typeof Steer>;

const voided = z.boolean().describe('It no longer counts: the review settings or the criteria changed.');

export const Run = RunSummary.extend({
  task: z.string(),
  acceptance: z.array(Criterion),
  outputs: z.array(z.string()),
  scope: z.array(z.string()),
  after: z.array(z.string()),
  followsUp: z
    .object({ id: z.string(), title: z.string() })
    .nullable()
    .describe('The run that this is a follow-up to.'),
  owesWriting: z.boolean().describe('A writer has work to do or to finish.'),
  branchDeleted: z.boolean().describe('`merge.deleteBranch` has deleted the local branch.'),
  folder: z.string().nullable().describe('The subfolder of the repository that the task was given in.'),
  submittedBy: z.string(),
  batchKey: z.string().nullable().describe('What its task is known by within its batch.'),
  issue: z.int().nullable().describe('The issue on the forge that the task came from.'),
  settings: RunSettings.describe('As frozen for this run, with the values of `env` hidden.'),
  warnings: z.array(z.string()),
  unconfined: z.boolean().describe('A step of the run was started without a sandbox.'),
  refusedHosts: z.array(RefusedHost).describe('What the allow-list refused in steps that have ended: the latest 30.'),
  evidence: z.string().nullable().describe("The output or the agent's words behind the current question."),
  waysOn: z
    .array(z.object({ action: Action, purpose: z.string() }))
    .describe('The actions that answer the current question and are possible now, best first.'),
  heads: z
    .array(z.object({ head: z.string(), base: z.string(), stepId: z.string().nullable(), at: Time }))
    .describe('Each head so far, with the base that it is compared with.'),
  steps: z.array(AgentCall),
  operations: z.array(Operation),
  checks: z.array(Check),
  proof: Proof.nullable().describe('Null until the head has passed its checks and been probed.'),
  reviews: z.array(Review),
  findings: z.array(Finding),
  adjudications: z.array(Adjudication.extend({ voided })),
  clearances: z.array(Clearance.extend({ voided })),
  waivers: z.array(Waiver.extend({ voided })),
  revisions: z.array(Revision),
  concerns: z.array(z.string()),
  lessons: z.array(QuotedLesson).describe('Those that its briefs held, in the words that they had then.'),
  steers: z.array(Steer),
  spec: z.string().nullable(),
  plan: Plan.nullable(),
  checklist: z.array(ChecklistItem),
  retries: z.array(z.object({ category: RetryCategory, task: z.string().nullable(), detail: z.string(), at: Time })),
});
export type Run = z.infer<typeof Run>;

/** An earlier head does not hold a base that was merged in later, and beside it would seem to undo other people's work. */
export const baseOf = ({ base, heads }: Pick<Run, 'base' | 'heads'>, commit: string): string =>
  heads.findLast(({ head }) => head === commit)?.base ?? base;

export const SubmittedRun = Run.extend({
  alreadyInBatch: z
    .boolean()
    .optional()
    .describe('Nothing was started: this is the run that its batch had for the task.'),
});
export type SubmittedRun = z.infer<typeof SubmittedRun>;

export const RunPage = z.object({ runs: z.array(RunSummary), nextCursor: z.string().nullable() });
export type RunPage = z.infer<typeof RunPage>;

export const RelatedRuns = z.object({
  dependencies: z.array(RunSummary).describe('The runs that this one comes after.'),
  dependants: z.array(RunSummary).describe('The runs that come after this one.'),
});
export type RelatedRuns = z.infer<typeof RelatedRuns>;

/** Whether an agent is changing the run's files right now. */
export const isBeingWritten = ({ steps }: Pick<Run, 'steps'>): boolean =>
  steps.some(({ role, exit }) => exit === null && isWriterRole(role));

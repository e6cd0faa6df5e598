import { z } from 'zod';
import { DigestCounts, TotalCost } from './views/digest.ts';
import { Flag } from './views/flags.ts';
import { LessonDecision, QuotedLesson } from './views/lessons.ts';
import { AgentStatus } from './views/machine.ts';
import { Adjudication, Clearance, Review, Waiver } from './views/review.ts';
import { ProviderRetries, Telemetry, TranscriptEntry } from './views/steps.ts';
import {
  Action,
  CheckStatus,
  Exit,
  Lens,
  MachineAction,
  Reason,
  Role,
  RunState,
  Stage,
  Tier,
  Time,
  Verdict,
} from './vocabulary.ts';

const ofRun = { runId: z.string(), at: Time };
const stored = { ...ofRun, seq: z.int() };
const ofMachine = { runId: z.null(), at: Time, seq: z.int() };
/** The review, and the planned task or checklist step, that an event concerns. */
const place = { lens: Lens.nullable(), round: z.int().nullable(), task: z.string().nullable() };
const tierChange = {
  ...stored,
  ...place,
  from: Tier,
  to: Tier,
  fromAgent: z.string().nullable().describe('Who wrote last.'),
  toAgent: z.string().nullable().describe('Who is to write next.'),
  reason: z.string(),
};

export const StoredEvent = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('state_change'),
    ...stored,
    from: RunState.nullable(),
    to: RunState,
    reason: Reason.nullable(),
    detail: z.string().nullable(),
    flags: z.array(Flag).optional().describe('If the run is now ready, merged or waiting for a sign-off.'),
  }),
  z.object({ type: z.literal('stage_change'), ...stored, from: Stage, to: Stage }),
  z.object({ type: z.literal('escalation'), ...tierChange }),
  z.object({ type: z.literal('escalation_unavailable'), ...tierChange }),
  z.object({
    type: z.literal('fallback'),
    ...stored,
    ...place,
    role: Role,
    from: z.string(),
    to: z.string(),
    reason: Exit,
  }),
  z.object({ type: z.literal('fallback_unavailable'), ...stored, ...place, role: Role, resumeAt: Time.nullable() }),
  z.object({ type: z.literal('verify_step'), ...stored, head: z.string(), command: z.string(), status: CheckStatus }),
  z.object({
    type: z.literal('review_decision'),
    ...stored,
    lens: Lens,
    round: z.int(),
    head: z.string(),
    agent: z.string(),
    verdict: Verdict,
    standsInFor: Review.shape.standsInFor,
  }),
  Adjudication.extend({ type: z.literal('adjudication'), ...stored }),
  Clearance.extend({ type: z.literal('clearance'), ...stored }),
  Waiver.extend({ type: z.literal('waiver'), ...stored }),
  z.object({
    type: z.literal('cost_check'),
    ...stored,
    usedUsd: z.number().nullable(),
    assumedUsd: z.number().optional(),
    limitUsd: z.number().nullable(),
  }),
  z.object({
    type: z.literal('operator_action'),
    ...stored,
    action: Action,
    by: z.string(),
    head: z.string(),
    reason: z.string().nullable(),
    detail: z.string().nullable().describe('What was added, changed or said.'),
  }),
  z.object({
    type: z.literal('agent_status'),
    ...ofMachine,
    agent: z.string(),
    status: AgentStatus,
    until: Time.nullable(),
    cause: Exit.nullable(),
    message: z.string().nullable(),
    by: z.string().nullable().describe('The operator who reset it.'),
    account: z
      .object({ name: z.string(), agents: z.array(z.string()) })
      .optional()
      .describe('If the same befell other agents of its account: all of them. Each other one gets an event too.'),
    follows: z.string().optional().describe('The agent whose event has already told of this for the account.'),
  }),
  z.object({
    type: z.literal('batch_limit'),
    ...ofMachine,
    batch: z.string(),
    usd: z.number().nullable(),
    by: z.string(),
  }),
  z.object({
    type: z.literal('batch_rest'),
    ...ofMachine,
    batch: z.string(),
    counts: DigestCounts,
    cost: TotalCost,
    limitSpent: z.boolean().describe('Runs wait for a higher limit.'),
    runs: z.int(),
    calls: z.int(),
    asking: z.array(z.string()).describe('The ids of the runs that need an operator.'),
  }),
  z.object({
    type: z.literal('lesson_decision'),
    ...ofMachine,
    repo: z.string(),
    lesson: QuotedLesson,
    status: LessonDecision,
    by: z.string(),
    reason: z.string().nullable(),
  }),
  z.object({ type: z.literal('intake'), ...ofMachine, paused: z.boolean(), by: z.string() }),
  z.object({
    type: z.literal('machine_action'),
    ...ofMachine,
    action: MachineAction,
    by: z.string(),
    worker: z.string().nullable(),
  }),
]);
export type StoredEvent = z.infer<typeof StoredEvent>;

export const StoredEventType = z.enum(StoredEvent.options.map((option) => option.shape.type.value));

export const Heartbeat = Telemetry.extend({
  type: z.literal('heartbeat'),
  ...ofRun,
  stepId: z.string(),
  stage: Stage,
  round: z.int().nullable(),
  agent: z.string().nullable(),
  try: z.int().describe('Counts from 1 among the tries of one call.'),
  elapsedMs: z.number(),
  idleMs: z.number().describe('For how long the agent had been silent.'),
  idleLimitMs: z.number().nullable().describe('The silence that ends the call.'),
  retrying: ProviderRetries.nullable().describe("Set while the agent's CLI is retrying its provider."),
  waitingFor: z.string().nullable().describe('Set while the step waits for another run, which is not working time.'),
  everyMs: z.number().describe('The longest time between two beats of a runner that is well.'),
  ageMs: z.number().describe('How old the beat was when it was sent to you.'),
});
export type Heartbeat = z.infer<typeof Heartbeat>;

export const Activity = TranscriptEntry.extend({
  type: z.literal('activity'),
  ...ofRun,
  stepId: z.string(),
  index: z.int().describe("Its place in the step's transcript."),
});
export type Activity = z.infer<typeof Activity>;

export type LiveEvent = StoredEvent | Heartbeat | Activity;
